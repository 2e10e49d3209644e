format: jb-book
root: book/welcome
parts:
  - caption: Start here
    chapters:
      - file: book/setup
  - caption: Chapters
    chapters:
      - file: notebooks/1_propagation
        sections:
          - file: notebooks/real_data/1_propagation
      - file: notebooks/2_interventions
        sections:
          - file: notebooks/real_data/2_interventions
      - file: notebooks/3_mobility
        sections:
          - file: notebooks/real_data/3_mobility
      - file: notebooks/4_determinants
        sections:
          - file: notebooks/real_data/4_determinants
      - file: notebooks/5_test_your_own
  - caption: Use it
    chapters:
      - file: book/your_data
        sections:
          - file: notebooks/your_data/1_propagation
          - file: notebooks/your_data/2_interventions
          - file: notebooks/your_data/3_mobility
          - file: notebooks/your_data/4_determinants
      - file: book/breaks
      - file: book/teaching
      - file: book/cluster
  - caption: Look it up
    chapters:
      - file: book/glossary
      - file: book/papers
      - file: book/data
      - file: book/api
        sections:
          - file: book/api/cascades
          - file: book/api/diffusion
          - file: book/api/topics
          - file: book/api/bayesnet
      - file: book/performance
      - file: book/references
