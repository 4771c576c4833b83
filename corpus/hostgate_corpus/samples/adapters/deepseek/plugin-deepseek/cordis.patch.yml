- insert:
    - id: '@ID@'
      name: '@ID@'
