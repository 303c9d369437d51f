# The claims of Zhang, Kudo and Murai (2017), in our words. `roughlib.book.claims` explains the fields.

cbcf-example:
  chapter: toy_covering
  section: "4"
  claim: The six-user example gives the two printed predictions.
  published: {item 7: 3.284, item 8: 2.588}
  tolerance: 0.0005
  why: The paper's ratings are not available to us. Ours were built to agree, so agreement is no evidence.
  evidence: predictions
  when: {k: 3, threshold: 3, l: 2}
  checkable: false

cbcf-class-sizes:
  chapter: cbcf_movielens
  section: "5.1"
  claim: The decision class has the sizes in the paper's Table 4.
  published: not available to us
  why: We give our sizes for readers who have the table.
  evidence: classes
  when: {threshold: 3}
  checkable: false

cbcf-errors:
  headline: true
  chapter: cbcf_movielens
  section: "5.2"
  claim: The published MovieLens errors are matched in sample, with the predicted rating visible.
  published: &errors {UBCF MAE: 0.626, UBCF RMSE: 0.801, CBCF MAE: 0.623, CBCF RMSE: 0.788}
  tolerance: &rounding 0.005
  why: The order of tied neighbours and the meaning of "above" each move the third decimal.
  evidence: errors
  when: &movielens {threshold: 3, l: 2, clip: false, k_values: &sizes [20, 25, 30, 35, 40, 45, 50, 55, 60]}

cbcf-leave-one-out:
  headline: true
  chapter: cbcf_fair_test
  section: "5.1 and 5.2"
  claim: The published MovieLens errors are matched by leave-one-out, which the paper names.
  published: *errors
  tolerance: *rounding
  why: The same as for the in-sample figures.
  evidence: protocols
  when: &fair {threshold: 3, l: 2, k_values: *sizes}

cbcf-unseen:
  headline: true
  chapter: cbcf_fair_test
  section: "5.2 and 6"
  claim: On MovieLens, CBCF predicts unseen ratings better than the paper's UBCF.
  published: CBCF is more accurate
  tolerance: the interval for MAE is below zero at every k, under leave one out and under five folds
  why: This is the paper's main conclusion, tested without the rating in view.
  evidence: gaps
  when: *fair

cbcf-every-k:
  chapter: cbcf_movielens
  section: "5.2"
  claim: In sample, both of CBCF's errors are lower at every neighbourhood size.
  published: lower MAE and RMSE at all nine k
  tolerance: each of the two errors is lower at all nine k
  why: The claim is about every point, so one exception counts.
  evidence: above
  when: *movielens

cbcf-trend:
  chapter: cbcf_movielens
  section: "5.2"
  claim: In sample, more neighbours help UBCF, and CBCF's errors barely move.
  published: UBCF's errors fall; CBCF's are stable
  tolerance: both UBCF errors fall at every step, and CBCF's span under a quarter of that fall
  why: The paper gives no number for "stable", so we measure it against UBCF's change.
  evidence: accuracy
  when: *movielens

cbcf-coverage:
  headline: true
  chapter: cbcf_movielens
  section: "5.2"
  claim: On MovieLens, CBCF's neighbours cover more of the catalogue.
  published: higher at every k, and rising with k
  tolerance: CBCF is higher at all nine k, and both rise at every step
  why: The paper's figure is not available to us, so we test its description.
  evidence: coverage
  when: *movielens

cbcf-candidates:
  headline: true
  chapter: cbcf_movielens
  section: "5.2"
  claim: Reduction leaves the published number of candidates on MovieLens.
  published: {candidates: 193}
  tolerance: 10
  why: The count involves no chance; 5% allows for ties between genres and for counting the user.
  evidence: candidates
  when: {threshold: 3, l: 2}

jester-candidates:
  chapter: cbcf_jester
  section: "5.2"
  claim: Reduction leaves the published number of candidates on Jester.
  published: {candidates: 580}
  tolerance: 29
  why: That is 5%, as on MovieLens.
  evidence: candidates
  when: &sample {sample_size: 2498, threshold: 5, class_size: 50}

jester-worse:
  headline: true
  chapter: cbcf_jester
  section: "5.2"
  claim: On Jester, CBCF is worse than UBCF.
  published: higher MAE and RMSE, lower coverage
  tolerance: worse on each of the three measures at all nine k
  why: The paper's figures are not available to us, so we test their description.
  evidence: accuracy
  when: &jester {<<: *sample, k_values: *sizes}

jester-trend:
  chapter: cbcf_jester
  section: "5.2"
  claim: On Jester, in-sample errors and coverage grow with the neighbourhood.
  published: all rise slightly with k
  tolerance: for both methods, each of the three measures ends higher than it starts
  why: The paper describes a trend, not every step.
  evidence: accuracy
  when: *jester

jester-density:
  chapter: cbcf_jester
  section: "5.3"
  claim: The users in the Jester sample rated most of the jokes.
  published: more rated than unrated
  tolerance: most users rated over half of the jokes
  why: It is a count.
  evidence: sample
  when: {sample_size: 2498}

cbcf-light-raters:
  headline: true
  chapter: cbcf_fair_test
  section: "5.3"
  claim: CBCF helps by dropping light raters, whose high similarity misleads.
  published: an explanation, without figures
  tolerance: CBCF's neighbours share more films, and favouring heavy raters or large overlaps also beats UBCF
  why: If the explanation is right, other cures for the same fault must work too.
  evidence: controls
  when: *fair

cbcf-dense:
  chapter: cbcf_fair_test
  section: "5.3"
  claim: CBCF's advantage goes as MovieLens is made denser.
  published: better on sparse data, worse on dense
  tolerance: CBCF is clearly better on the whole data, and not on its densest part
  why: The paper compares two data sets. We vary density within one.
  evidence: density
  when: *fair

jester-sparse:
  chapter: cbcf_jester
  section: "5.3 and 6"
  claim: CBCF wins on Jester once it is thinned (our test of the paper's general conclusion).
  published: better on sparse data
  tolerance: CBCF is clearly better on Jester's sparsest thinning, whether even or uneven
  why: That is about as sparse as MovieLens, though it leaves CBCF few candidates.
  evidence: thinning
  when: *jester

cbcf-variety:
  headline: true
  chapter: cbcf_fair_test
  section: "3.4 and 6"
  claim: Reduction keeps recommendations varied.
  published: more kinds of item, not only popular ones
  tolerance: top-10 lists hold less popular films, and no clearly smaller share of the catalogue
  why: The paper measures coverage. Lists are what a user would see.
  evidence: lists
  when: *fair
