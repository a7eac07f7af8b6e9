name: table
about: your own replies; chosen by giving dataset.path alone
