# The claims of Zhang, Kudo and Murai (2017), in our words. README.md explains the fields.

cbcf-unseen:
  chapter: cbcf_fair_test
  section: "5.2 and 6"
  claim: On MovieLens, CBCF beats UBCF with 20 to 60 neighbours (unseen ratings, absolute divisor).
  published: CBCF is more accurate, by 0.003 in MAE
  tolerance: the interval for MAE is below zero at every k, under leave one out and under five folds; a gap over ten times the published one confirms only the direction
  why: This is the paper's main conclusion. We divide by the sum of absolute similarities, as is usual. The curve in the evidence shows which other interpretations disagree.
  evidence: [gaps, cbcf_readings/unseen]
  when: &fair {threshold: 3, l: 2, share: 1, k_values: &sizes [20, 25, 30, 35, 40, 45, 50, 55, 60]}

cbcf-signed:
  chapter: cbcf_readings
  section: "2.1 and 5.2"
  claim: CBCF also beats UBCF on unseen ratings with the signed divisor, as printed.
  published: CBCF is more accurate
  tolerance: at k = 60, the interval for MAE is below zero in every interpretation with that divisor
  why: If only some interpretations agree, the answer turns on choices that the text leaves open.
  evidence: [divisors, unseen]
  when: {share: 1}

cbcf-coverage:
  chapter: cbcf_movielens
  section: "5.2"
  claim: On MovieLens, CBCF's 20 to 60 neighbours reach more films than UBCF's.
  published: higher at every k
  tolerance: CBCF is higher at all nine k, in sample and over five folds
  why: The paper's figure is not available to us, so we test its description. The curve in the evidence shows which other interpretations disagree.
  evidence: [coverage, cbcf_readings/coverage]
  when: &movielens {threshold: 3, l: 2, clip: false, k_values: *sizes}

cbcf-light-raters:
  chapter: cbcf_fair_test
  section: "5.3"
  claim: CBCF helps by dropping light raters, whose high similarity misleads.
  published: an explanation, without figures
  tolerance: CBCF's neighbours share more films, and favouring heavy raters or large overlaps also beats UBCF
  why: If the explanation is right, other cures for the same fault must work too.
  evidence: [leak, controls]
  when: *fair

cbcf-leave-one-out:
  chapter: cbcf_fair_test
  section: "5.1 and 5.2"
  claim: Leave-one-out, which the paper names, gives the published MovieLens errors.
  published: &errors {UBCF MAE: 0.626, UBCF RMSE: 0.801, CBCF MAE: 0.623, CBCF RMSE: 0.788}
  tolerance: &rounding 0.005
  why: The order of tied neighbours moves the third decimal, and so does whether a rating of 3 is relevant.
  evidence: [errors, cbcf_readings/matches]
  when: *fair

cbcf-every-k:
  chapter: cbcf_movielens
  section: "5.2"
  claim: Both of CBCF's errors are lower at every k.
  published: its Figure 1
  tolerance: in sample, which comes nearest to the figure's numbers, each error is lower at all nine k
  why: The claim is about every point, so one exception counts. It is inconclusive if it turns on whether a relevant rating is "at least" 3 or "above" 3.
  evidence: [above, cbcf_readings/every-k]
  when: *movielens

cbcf-trend:
  chapter: cbcf_movielens
  section: "5.2"
  claim: As k grows, UBCF's errors fall and CBCF's barely move.
  published: its Figure 1
  tolerance: both UBCF errors fall at every step, and CBCF's span under a quarter of that fall
  why: The paper gives no number for "stable", so we measure it against UBCF's change. It is inconclusive if our two protocols disagree.
  evidence: [spans, accuracy]
  when: *movielens

cbcf-candidates:
  chapter: cbcf_movielens
  section: "5.2"
  claim: Reduction leaves 193 candidates on MovieLens.
  published: {candidates: 193}
  tolerance: 10
  why: The count involves no chance; 5% allows for ties between genres and for counting the user. It is inconclusive if all the ratings and five folds disagree, since the paper may have hidden some.
  evidence: [candidates, cbcf_readings/candidates]
  when: {threshold: 3, l: 2}

cbcf-variety:
  chapter: cbcf_fair_test
  section: "3.4 and 6"
  claim: Reduction keeps recommendations varied.
  published: more kinds of item, not only popular ones
  tolerance: beside UBCF's, top-10 lists hold less popular films, and no clearly smaller share of the catalogue
  why: The paper measures coverage. Lists are what a user would see.
  evidence: lists
  when: *fair

jester-worse:
  chapter: cbcf_jester
  section: "5.2"
  claim: On Jester, CBCF is worse than UBCF with 20 to 60 neighbours.
  published: higher MAE and RMSE, lower coverage
  tolerance: in sample, worse on each of the three measures at all nine k
  why: The paper's figures are not available to us, so we test their description. The evidence also has hidden ratings, and every interpretation.
  evidence: [accuracy, coverage, protocols, cbcf_readings/jester]
  when: &jester {sample_size: 2498, threshold: 5, class_size: 50, k_values: *sizes}

jester-trend:
  chapter: cbcf_jester
  section: "5.2"
  claim: On Jester, the errors grow with the neighbourhood.
  published: they rise slightly with k
  tolerance: for both methods, MAE and RMSE end higher than they start
  why: The paper describes a trend, not every step. It is inconclusive if our two protocols disagree.
  evidence: trend
  when: *jester

jester-candidates:
  chapter: cbcf_jester
  section: "5.2"
  claim: Reduction leaves 580 candidates on Jester.
  published: {candidates: 580}
  tolerance: 29
  why: That is 5%, as on MovieLens.
  evidence: [candidates, cbcf_readings/jester-candidates]
  when: {sample_size: 2498, threshold: 5, class_size: 50}

jester-density:
  chapter: cbcf_jester
  section: "5.3"
  claim: The Jester sample's users rated most jokes.
  published: more rated than unrated
  tolerance: most users rated over half of the jokes
  evidence: sample
  when: {sample_size: 2498}

cbcf-class-sizes:
  chapter: cbcf_movielens
  section: "5.1"
  claim: The decision class has the sizes in Table 4.
  published: # the mean number of films in the class
    l = 1:
    l = 2:
    l = 3:
    l = 4:
    l = 5:
  tolerance: 0.5
  relative: 0.05
  why: The table may round to whole films, and 5% allows for ties between genres.
  evidence: classes
  when: {threshold: 3}

cbcf-example:
  group: construction
  chapter: toy_covering
  section: "4"
  claim: The six-user example gives the two printed predictions.
  published: {item 7: 3.284, item 8: 2.588}
  tolerance: 0.0005
  why: The paper's ratings are not available to us. Ours were built to agree, so agreement is no evidence.
  evidence: predictions
  when: {k: 3, threshold: 3, l: 2}
  checkable: false

cbcf-reducts:
  group: construction
  chapter: toy_covering
  section: "2.2"
  claim: Definition 5 removes only sets that Definition 3 removes.
  published: it adds a condition to Definition 3
  tolerance: on a covering that tells them apart, every set that Definition 3 keeps is kept by Definition 5
  why: One exception would show a fault in our code.
  evidence: reducts

cbcf-coverage-rises:
  group: construction
  chapter: cbcf_movielens
  section: "5.2"
  claim: Coverage grows with the neighbourhood.
  published: it rises with k
  tolerance: it never falls, for either method under either protocol
  why: A larger neighbourhood contains the smaller one.
  evidence: coverage

cbcf-errors:
  group: ours
  chapter: cbcf_movielens
  section: "5.2"
  claim: The published MovieLens errors are matched in sample.
  published: *errors
  tolerance: *rounding
  why: The paper names another protocol, and we preferred our interpretation partly because it fits these numbers.
  evidence: [errors, cbcf_readings/errors]
  when: {threshold: 3, l: 2, clip: false}

cbcf-free-k:
  group: ours
  chapter: cbcf_fair_test
  section: "5.2"
  claim: CBCF still beats UBCF when both are tuned.
  published: not tested beyond 60 neighbours
  tolerance: on the first fold, with all settings chosen inside the training ratings, the interval for MAE is below zero and not inside the margin of 0.01
  why: A rival should be as strong as its own settings allow.
  evidence: [tuned, gaps]
  when: *fair

cbcf-covering:
  group: ours
  chapter: cbcf_fair_test
  section: "5.3"
  claim: The covering picks better candidates than keeping the users who rated most.
  published: not tested
  tolerance: with as many candidates and 60 neighbours, the interval for MAE is below zero for each of five decision classes
  why: Reduction favours heavy raters, so this shows what else it does.
  evidence: classes
  when: *fair

cbcf-lists:
  group: ours
  chapter: cbcf_fair_test
  section: "6"
  claim: With the paper's settings, CBCF's top 10 by predicted rating beats chance.
  published: not tested
  tolerance: over five folds, the interval for precision against random lists is above zero
  why: The paper recommends the highest predictions, and does not score those lists.
  evidence: lists
  when: *fair

cbcf-dense:
  group: ours
  chapter: cbcf_fair_test
  section: "5.3"
  claim: CBCF's advantage goes as MovieLens is made denser.
  published: better on sparse data, worse on dense
  tolerance: CBCF is clearly better on the whole data, and not on its densest part
  why: The paper compares two data sets. We vary density within one.
  evidence: density
  when: *fair

jester-sparse:
  group: ours
  chapter: cbcf_jester
  section: "5.3 and 6"
  claim: CBCF wins on Jester once it is thinned.
  published: better on sparse data
  tolerance: CBCF is clearly better on Jester's sparsest thinning, whether even or uneven
  why: That is about as sparse as MovieLens, though it leaves CBCF few candidates.
  evidence: thinning
  when: *jester
