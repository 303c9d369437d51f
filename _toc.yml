format: jb-book
root: index
parts:
  - caption: Results
    chapters:
      - file: chapters/article
      - file: chapters/scorecard
  - caption: Covering reduction
    numbered: true
    chapters:
      - file: chapters/toy_covering
      - file: chapters/cbcf_movielens
      - file: chapters/cbcf_jester
      - file: chapters/cbcf_fair_test
      - file: chapters/cbcf_readings
  - caption: Cold-start rules
    numbered: true
    chapters:
      - file: chapters/baseline_estimation
      - file: chapters/nrstu_rules
      - file: chapters/nrstu_vs_rstu
      - file: chapters/nrstu_readings
      - file: chapters/cold_start_ranking
  - caption: Beyond the papers
    numbered: true
    chapters:
      - file: chapters/standing
      - file: chapters/kernel_cf
  - caption: Make it yours
    numbered: true
    chapters:
      - file: chapters/rerun
      - file: chapters/your_own_data
      - file: chapters/own_idea
  - caption: Reference
    chapters:
      - file: chapters/readings
      - file: chapters/glossary
      - file: chapters/data
      - file: chapters/file_formats
      - file: chapters/api
      - file: chapters/speed
  - caption: Citing and checking
    chapters:
      - file: chapters/cite
      - file: chapters/reviewers
      - file: chapters/provenance
      - file: chapters/bibliography
