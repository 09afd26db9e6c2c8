"""A log on a Spark cluster. The driver is sent only totals over all readers, and the ids of all items."""
