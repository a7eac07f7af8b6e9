about: your own Python function; set function to module:name or file.py:name
backend: function
protocol: function
