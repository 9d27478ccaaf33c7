# Written by `kbcheck gate --accept`. It excuses these only in the change that adds this file.
version: 1
reason: "these words have a new home: the “counter” sheet"
control: "e0266fa93001c1336f8fc78ac633b0c9a82806c6"
regressions:
  - kind: lost
    question: "is my voucher valid"
    fleet: "kb"
  - kind: lost
    question: "why that squeal"
    fleet: "kb"
