"""The made-up site's articles, each with words and a picture that are drawn from its id."""

import random
from dataclasses import dataclass

from PIL import Image, ImageColor, ImageDraw

from reticent.data.sample_topics import TOPICS

_STANDFIRSTS = (
    "Everyone has an opinion on {subject}. We went looking for the facts behind them.",
    "There is more to {subject} than first appears, and most of it is in the details.",
    "What is worth knowing about {subject}, and what can safely be forgotten.",
    "A patient look at {subject}, for the curious and the converted alike.",
)
_SENTENCES = (
    "Most people come to {subject} by accident, and stay for reasons that they find hard to explain.",
    "The usual advice is to start small, and for once the usual advice is sound.",
    "Those who began with {other} will find much here that is familiar.",
    "It takes an afternoon to grasp the outline, and years to fill it in.",
    "Fashions come and go, but the case for {subject} has hardly changed in a generation.",
    "The comparison with {other} is tempting, though it holds only so far.",
    "What looks like luck from the outside is mostly a matter of paying attention.",
    "Ask three enthusiasts where to begin and you will get four answers.",
    "The mistakes are part of it, and the early ones are the cheapest.",
    "Talk of {subject} tends to skip the dull parts, which is where the progress is made.",
    "None of this needs special equipment, whatever the catalogues say.",
    "The best moment to take an interest was years ago, and the next best is this weekend.",
)
_SENTENCES_IN_A_PARAGRAPH = 3
_TOPIC_COLOURS = "#d9793b #3f8fa6 #5b64a8 #4d7ea8 #6f9260 #d9837a #3f8f6f #a8547a #8a6aa3 #94a04f #b5523b #5f8a85"
_INK, _PAPER, _GOLD = "#232b3b", "#f3e9d7", "#e6b450"


@dataclass(frozen=True)
class Article:
    id: str
    title: str
    topic: str
    theme: str

    @property
    def address(self) -> str:
        return f"/stories/{self.id}"

    def paragraphs(self) -> list[str]:
        """The first is the standfirst."""
        draw, subjects = random.Random(self.id), TOPICS[self.topic][self.theme].split(", ")
        subject = max((each for each in subjects if each in self.title), key=len)
        other = draw.choice([each for each in subjects if each != subject])
        sentences = draw.sample(_SENTENCES, len(_SENTENCES))
        starts = range(0, len(sentences), _SENTENCES_IN_A_PARAGRAPH)
        texts = [
            draw.choice(_STANDFIRSTS),
            *(" ".join(sentences[at : at + _SENTENCES_IN_A_PARAGRAPH]) for at in starts),
        ]
        return [text.format(subject=subject, other=other) for text in texts]

    def picture(self, width: int) -> Image.Image:
        """Two rows of tiles, in the colours of its topic."""
        draw, side = random.Random(self.id), width // 4
        own = _TOPIC_COLOURS.split()[list(TOPICS).index(self.topic)]
        tints = [_mixed(own, other, share) for other, share in ((_INK, 0.45), (_PAPER, 0.5))]
        colours = [own, *tints, _PAPER, draw.choice((_INK, _GOLD))]
        picture = Image.new("RGB", (4 * side, 2 * side))
        for place in range(8):
            ground, ink = draw.sample(colours, 2)
            tile = Image.new("RGB", (side, side), ground)
            x, y, radius = draw.choice(((0, 0, 1), (0, 0, 1), (0.5, 0, 0.5), (0.5, 0.5, 0.32), (0.5, 0.5, 0.5)))
            ImageDraw.Draw(tile).circle((x * side, y * side), radius * side, ink)
            picture.paste(tile.rotate(90 * draw.randrange(4)), (place % 4 * side, place // 4 * side))
        return picture


def _mixed(colour: str, other: str, share: float) -> str:
    parts = zip(ImageColor.getrgb(colour), ImageColor.getrgb(other), strict=True)
    return "#" + bytes(round(one + share * (two - one)) for one, two in parts).hex()
