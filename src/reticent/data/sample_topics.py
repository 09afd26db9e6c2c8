"""The words of a made-up magazine: for each topic its themes, and for each theme the subjects it writes about."""

TOPICS = {
    "Food": {
        "Baking": "sourdough, rye bread, croissants, fruit pies, flatbreads, sponge cakes",
        "Suppers": "one-pot stews, fresh pasta, noodle soups, curries, roast vegetables, dumplings",
        "Drinks": "filter coffee, green tea, cider, espresso, cordials, hot chocolate",
    },
    "Travel": {
        "Rail": "night trains, rail passes, mountain railways, branch lines, station hotels, scenic tram routes",
        "Cities": "old towns, street markets, city walks, harbour districts, weekend breaks, hidden courtyards",
        "Islands": "island ferries, quiet beaches, lighthouse stays, fishing villages, coastal inns, tidal islands",
    },
    "Science": {
        "Space": "black holes, comets, exoplanets, solar eclipses, lunar bases, radio telescopes",
        "Life": "gene editing, gut microbes, octopus brains, ancient DNA, deep-sea life, stem cells",
        "Earth": "volcanoes, glaciers, earthquakes, ocean currents, monsoons, fossil beds",
    },
    "Technology": {
        "Code": "compilers, open source, databases, code review, type systems, version control",
        "Gadgets": "e-readers, phone repair, headphones, smart watches, mechanical keyboards, home servers",
        "Security": "passkeys, encryption, web trackers, phishing, backups, private messaging",
    },
    "Money": {
        "Saving": "budgeting, emergency funds, savings rates, energy bills, debt repayment, thrift",
        "Investing": "index funds, bonds, pensions, dividends, fund fees, market bubbles",
        "Housing": "mortgages, renting, first homes, house surveys, shared ownership, moving costs",
    },
    "Health": {
        "Sleep": "naps, insomnia, body clocks, jet lag, dreams, evening routines",
        "Fitness": "strength training, stretching, yoga, daily walks, posture, rest days",
        "Mind": "meditation, burnout, memory, habits, friendship, attention",
    },
    "Sport": {
        "Football": "penalty kicks, youth academies, goalkeeping, transfer windows, derby days, set pieces",
        "Cycling": "mountain stages, gravel bikes, time trials, track sprints, bike fitting, cobbled classics",
        "Running": "marathons, trail races, running shoes, intervals, race pacing, relay teams",
    },
    "Music": {
        "Jazz": "bebop, big bands, piano trios, improvisation, jazz clubs, the double bass",
        "Classical": "string quartets, opera, symphonies, choirs, conducting, the harpsichord",
        "Electronic": "synthesisers, drum machines, ambient music, sampling, techno, home studios",
    },
    "Books": {
        "Crime": "locked-room mysteries, spy novels, detective series, courtroom dramas, noir, plot twists",
        "Fantasy": "epic sagas, invented languages, fairy tales, dragon lore, imaginary maps, ghost stories",
        "Poetry": "sonnets, haiku, free verse, ballads, poetry in translation, spoken word",
    },
    "Garden": {
        "Vegetables": "tomatoes, raised beds, compost, seed saving, winter greens, potatoes",
        "Flowers": "roses, spring bulbs, wildflower meadows, dahlias, sweet peas, shady borders",
        "Indoors": "ferns, succulents, orchids, windowsill herbs, terrariums, bonsai",
    },
    "History": {
        "Ancient": "Roman roads, the pyramids, clay tablets, bronze age trade, Greek theatre, stone circles",
        "Medieval": "castles, guilds, illuminated books, pilgrim routes, longships, cathedrals",
        "Industry": "steam engines, canals, the telegraph, cotton mills, early flight, the printing press",
    },
    "Outdoors": {
        "Hiking": "long trails, map reading, mountain huts, light packs, ridge walks, wild camping",
        "Wildlife": "owls, otters, bird migration, moths, rock pools, animal tracks",
        "Water": "sea kayaks, cold swims, dinghy sailing, canoe trips, surfing, fly fishing",
    },
}

HEADLINES = (
    "A beginner's guide to {}",
    "What everyone gets wrong about {}",
    "The quiet appeal of {}",
    "Ten questions about {}",
    "A short history of {}",
    "The case for a fresh look at {}",
    "What a year taught us about {}",
    "The future of {}",
    "Five myths about {}",
    "Your letters on {}",
    "A closer look at {}",
    "Why we keep talking about {}",
)
