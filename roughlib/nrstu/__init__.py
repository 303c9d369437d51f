"""The second paper at speed: baseline, granules, rules."""
