- insert:
    - id: newer-dsh
      name: newer-dsh
