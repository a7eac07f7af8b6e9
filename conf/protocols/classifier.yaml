about: a sequence classifier, shown the reply alone
shape: raw
prompt: "{response}"
read: {kind: classifier}
