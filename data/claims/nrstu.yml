# The claims of Zeng (2016), in our words, with the published values. The paper's thresholds for
# Sections 7.1 and 7.3 are not available to us: there, `when` has its lowest support and a
# confidence from the range that it favours.

nrstu-baselines:
  chapter: baseline_estimation
  section: "7.1"
  claim: The baselines quoted for the paper's two worked ratings follow from its model on MovieLens 100K.
  published: {educator: 2.3, student: 2.8}
  tolerance: 0.1
  why: The paper gives one decimal, so this allows twice its rounding.
  evidence: worked

nrstu-labels:
  chapter: baseline_estimation
  section: "4.2, 7.1"
  claim: A personal baseline tells a like from a dislike in the paper's two worked ratings, which "has rated" does not.
  published: educator dislikes, student likes
  tolerance: each rating is on the published side of its baseline
  why: The rules use the label alone, never the baseline's value.
  evidence: worked

nrstu-theorem-12:
  headline: true
  chapter: nrstu_rules
  section: "5"
  claim: Wider neighbourhoods can only shrink the lower approximation and grow the upper one (Theorem 12).
  published: proved
  tolerance: no user is an exception, between any two successive radii, for either set of films
  why: One exception would refute a theorem.
  evidence: theorem

nrstu-examples:
  chapter: nrstu_rules
  section: "7.1"
  claim: In the paper's two examples, rules mined from other users foresee a student's like and an educator's dislike.
  published: a positive and a negative rule
  tolerance: with both users held out, a rule of the published sign covers each user and film
  why: The paper treats both users as new. Its thresholds for this example are not available to us.
  evidence: examples
  when: {radius: 0.15, support: 0.02, confidence: 0.45}

nrstu-accuracy:
  headline: true
  chapter: nrstu_rules
  section: "7.2"
  claim: At their best, the rules recommend with an accuracy of 45% to 50%.
  published: {lowest: 45, highest: 50}
  unit: "%"
  tolerance: on any of the three measures, the best accuracy over the confidences is in that range for most supports
  why: The paper gives a range and says that it holds in most cases, and its measure can be read in three ways.
  evidence: grid-accuracy
  when: {radius: 0.15, folds: 10}

nrstu-support-limit:
  chapter: nrstu_rules
  section: "7.2"
  claim: On MovieLens 100K the rules run out just above a support of 0.12.
  published: {last support: 0.12}
  tolerance: 0.01
  why: The paper's grid moves in steps of 0.02, so this asks for the same grid point.
  evidence: supports
  when: {radius: 0.15, folds: 10}

nrstu-confidence-limit:
  chapter: nrstu_rules
  section: "7.2"
  claim: A high enough confidence threshold leaves no rules and no recommendations.
  published: none at high confidence
  tolerance: each of the six supports has rules at a confidence of 0.05 and none at 1
  why: The confidence at which the paper's rules end is not available to us.
  evidence: grid-counts
  when: {radius: 0.15, folds: 10}

nrstu-support-counts:
  headline: true
  chapter: nrstu_rules
  section: "7.2"
  claim: A higher support threshold gives fewer rules and fewer recommendations.
  published: both fall
  tolerance: neither count rises with the support anywhere on the grid, and both fall from its first support to its last
  why: The paper states a direction and no size.
  evidence: grid-counts
  when: {radius: 0.15, folds: 10}

nrstu-support-accuracy:
  chapter: nrstu_rules
  section: "7.2"
  claim: The support threshold has no effect on accuracy.
  published: no effect
  tolerance: for each measure, the paired interval between supports 0.02 and 0.12 includes zero at a confidence of 0.45
  why: The ends of the grid would show an effect most clearly, and 0.45 opens the range of confidences that the paper favours.
  evidence: thresholds
  when: {radius: 0.15, folds: 10}

nrstu-redundant:
  chapter: nrstu_rules
  section: "7.2"
  claim: Raising the confidence threshold from 0.45 to 0.55 removes rules but hardly any recommendations.
  published: no significant fall
  tolerance: for each of the six supports, rules fall and recommendations fall by less than a fifth
  why: The paper gives no figure, and a fifth is a generous reading of a fall that is not significant.
  evidence: redundancy
  when: {radius: 0.15, folds: 10}

nrstu-cold-start:
  headline: true
  chapter: nrstu_vs_rstu
  section: "6.2, 7.1"
  claim: Rules over attributes can produce recommendations, whatever their accuracy, when the user, the item or both have no ratings.
  published: all three cases
  tolerance: in each case, every fold gets recommendations
  why: This asks only whether the method gives an answer. Other claims judge how good the answer is.
  evidence: reach
  when: {radius: 0.15, support: 0.02, confidence: 0.45}

nrstu-random:
  chapter: nrstu_vs_rstu
  section: "7.3"
  claim: Random recommendations score about 6.2%, if any film that the user rated counts as a success.
  published: {accuracy: 6.2}
  unit: "%"
  tolerance: 0.3
  why: The paper says "close to", and a random draw varies by about a tenth of a point.
  evidence: accuracy

nrstu-beats-random:
  headline: true
  chapter: nrstu_vs_rstu
  section: "7.3"
  claim: Neighbourhood rules (NRSTU) recommend more accurately than a random recommender.
  published: clearly better
  tolerance: for new users, new items and both, the paired interval of the gain is above zero on at least one measure
  why: The paper gives no size in its text, so any gain that can be told from noise counts.
  evidence: gains
  when: {radius: 0.15, support: 0.02, confidence: 0.45}

nrstu-beats-rstu:
  headline: true
  chapter: nrstu_vs_rstu
  section: "7.3"
  claim: At the same thresholds, neighbourhood rules (NRSTU) are about 19% more accurate than the earlier equivalence rules (RSTU).
  published: {gain: 19}
  unit: "%"
  tolerance: for new users, new items and both, some measure has a paired interval above zero and a relative gain of at least half the published one
  why: The gain could be relative or in points, and relative is the easier to reach. The paper's thresholds here are not available to us, so the chapter also shows the settings that favour it most.
  evidence: gains
  when: {radius: 0.15, support: 0.02, confidence: 0.45}

nrstu-table-5:
  chapter: nrstu_vs_rstu
  section: "7.3"
  claim: The two methods have the accuracies listed in the paper's Table 5.
  published: not available to us
  tolerance: none can be set
  why: Our copy of the paper lacks the table and its settings.
  evidence: accuracy
  checkable: false
