corner: [250, 300]  # the first users and films of MovieLens
quick: {folds: 2}
changes:
  {radius: 0.2, support: 0.04, confidence: 0.5, age_cuts: [30], year_band: 20, folds: 3, seed: 1,
   labels: all}
