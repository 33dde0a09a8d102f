"""The parts that every view is built from. Each draws only the rows on screen."""
