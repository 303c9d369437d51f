"""The first paper at speed: similarity, reduction, prediction, the models."""
