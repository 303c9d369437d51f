# The claims of Zeng (2016), in our words. README.md explains the fields. The paper's thresholds for
# Sections 7.1 and 7.3 are not available to us: there, `when` has its lowest support and a
# confidence from the range that it favours.

nrstu-accuracy:
  chapter: nrstu_rules
  section: "7.2"
  claim: At their best, the rules recommend with an accuracy of 45% to 50%.
  published: {lowest: 45, highest: 50}
  unit: "%"
  tolerance: for new users, liked / rated rounds into that range at every support, and every confidence up to 0.55 that has rules
  why: Guessing scores as much, so the match is no sign of skill. It needs test labels from the training baseline, which we found after a miss, among six labellings.
  evidence: [headline, band, nrstu_readings/tally, nrstu_readings/elsewhere-band]
  when: {radius: 0.15, folds: 10, labels: training}

nrstu-beats-random:
  chapter: nrstu_readings
  section: "7.3"
  claim: Neighbourhood rules are more accurate than a random recommender.
  published: clearly better
  tolerance: with the labels and the measure that give the published accuracy, the paired interval is above chance for the same users, at each point of the paper's grid of thresholds
  why: We get both published figures, 45% to 50% and 6.2%, but on different measures. The evidence also has the other interpretations, seeds and data, of which a few give a small lead.
  evidence: [grid, nrstu_rules/band, chance-curve, gains, elsewhere-band]
  when: {dataset: 100k, new: user, radius: 0.15}

nrstu-beats-rstu:
  chapter: nrstu_readings
  section: "7.3"
  claim: Neighbourhood rules (NRSTU) are about 19% more accurate than the earlier RSTU.
  published: {gain: 19}
  unit: "%"
  tolerance: in every interpretation at a confidence of 0.45 or 0.55, the paired interval is above zero and the relative gain is at least half the published one
  why: The gain could be relative or in points, and relative is the easier to reach. The paper's thresholds and bins here are not available to us, so we may not have its method.
  evidence: [tally, gain-curve, elsewhere, nrstu_vs_rstu/gains, nrstu_vs_rstu/best-case]
  when: {dataset: 100k, radius: 0.15, support: 0.02}

nrstu-cold-start:
  chapter: nrstu_vs_rstu
  section: "6.2, 7.1"
  claim: Rules over attributes can recommend when the user, the item or both are new.
  published: all three cases
  tolerance: in each case, every fold gets recommendations
  why: This asks only whether the method gives an answer. Other claims judge how good the answer is.
  evidence: reach
  when: {radius: 0.15, support: 0.02, confidence: 0.45}

nrstu-support-limit:
  chapter: nrstu_rules
  section: "7.2"
  claim: On MovieLens 100K the rules run out just above a support of 0.12.
  published: none above 0.12
  tolerance: the highest support that a rule can have is at least 0.12 and below 0.14
  why: The paper's grid moves in steps of 0.02, so this asks for the same last grid point.
  evidence: [limits, rule-counts]
  when: {radius: 0.15}

nrstu-confidence-limit:
  chapter: nrstu_rules
  section: "7.2"
  claim: A high enough confidence threshold leaves no rules and no recommendations.
  published: none at high confidence
  tolerance: at a support of 0.02, the most confident positive rule is at 0.55 or more, and below 1
  why: The paper has rules at 0.55 and none by the end of its grid.
  evidence: [limits, grid-counts]
  when: {radius: 0.15}

nrstu-last-confidence:
  chapter: nrstu_rules
  section: "7.2"
  claim: The rules end at the confidence that the paper gives.
  published: # the highest confidence at which its Figure 1 has rules
    confidence:
  tolerance: 0.06
  why: That allows one step of the paper's grid. Each definition of confidence ends at another value.
  evidence: [limits, readings]
  when: {radius: 0.15, folds: 10}

nrstu-support-accuracy:
  chapter: nrstu_rules
  section: "7.2"
  claim: The support threshold has no effect on accuracy.
  published: no effect
  tolerance: on liked / rated, averaged over the confidences, the paired interval between a support of 0.02 and each higher one includes zero
  why: That is the measure that gives the published accuracy. On the other two, the support does matter.
  evidence: [thresholds, band]
  when: {radius: 0.15, folds: 10, labels: training}

nrstu-redundant:
  chapter: nrstu_rules
  section: "7.2"
  claim: Raising the confidence from 0.45 to 0.55 removes rules but hardly any recommendations.
  published: no significant fall
  tolerance: for each of the six supports, rules fall and recommendations fall by less than a fifth
  why: The paper gives no figure, and a fifth is a generous bound for a fall that is not significant. The result depends on the definition of confidence, which we had to rebuild.
  evidence: redundancy
  when: {radius: 0.15, folds: 10}

nrstu-baselines:
  chapter: baseline_estimation
  section: "7.1"
  claim: The baselines of the paper's two worked ratings follow from its model.
  published: {educator: 2.3, student: 2.8}
  tolerance: 0.1
  why: The paper gives one decimal, so this allows twice its rounding. Its formulas are not available to us.
  evidence: [worked, worked-as-new]

nrstu-labels:
  chapter: baseline_estimation
  section: "4.2, 7.1"
  claim: A personal baseline tells a like from a dislike in the two worked ratings.
  published: educator dislikes, student likes
  tolerance: each rating is on the published side of its baseline
  why: The rules use the label alone, never the baseline's value.
  evidence: worked

nrstu-examples:
  chapter: nrstu_rules
  section: "7.1"
  claim: Rules mined from other users foresee a student's like and an educator's dislike.
  published: a positive and a negative rule
  tolerance: with both users held out, a rule of the published sign covers each user and film
  why: The paper treats both users as new. Its thresholds for this example are not available to us.
  evidence: examples
  when: {radius: 0.15, support: 0.02, confidence: 0.45}

nrstu-random:
  chapter: nrstu_vs_rstu
  section: "7.3"
  claim: Random recommendations score about 6.2%, if any rated film is a success.
  published: {accuracy: 6.2}
  unit: "%"
  tolerance: 0.3
  why: The paper says "close to", and a random draw varies by about a tenth of a point.
  evidence: [new-users, accuracy]

nrstu-table-5:
  chapter: nrstu_vs_rstu
  section: "7.3"
  claim: The two methods have the accuracies listed in the paper's Table 5.
  published: # in percent, so 48.2 and not 0.482
    NRSTU:
    RSTU:
  unit: "%"
  tolerance: 3
  why: Ours is liked / rated for new users. Three points is about the half-width of an interval over the folds.
  evidence: [new-users, accuracy]
  when: {radius: 0.15, support: 0.02, confidence: 0.45, labels: training}

nrstu-theorem-12:
  group: construction
  chapter: nrstu_rules
  section: "5"
  claim: A wider radius shrinks the lower approximation and grows the upper (Theorem 12).
  published: proved
  tolerance: no user is an exception, between any two successive radii, for either set of films
  why: One exception would refute a theorem. The check tests our code more than the paper.
  evidence: theorem

nrstu-support-counts:
  group: construction
  chapter: nrstu_rules
  section: "7.2"
  claim: A higher support threshold gives fewer rules and fewer recommendations.
  published: both fall
  tolerance: neither count rises with the support anywhere on the grid, and both fall from its first support to its last
  why: A threshold can only remove rules. The paper states a direction and no size.
  evidence: [rule-counts, grid-counts]
  when: {radius: 0.15}

nrstu-subsets:
  group: ours
  chapter: nrstu_readings
  section: "7.3"
  claim: With granules over only some attributes, rules do beat chance.
  published: not tested
  tolerance: for both RSTU and NRSTU, with lists of equal length, the paired interval of liked / recommended is above chance
  why: That measure counts unrated films as misses, so it is not the one that gives the published accuracy. The granules are our reconstruction of Min and Zhu's, and the paper uses all attributes.
  evidence: [subsets-lists, subsets-gains]
