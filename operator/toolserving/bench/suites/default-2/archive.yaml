# Long prompts. `!log` stands for a made-up log of about so many tokens, with the given lines spread through it.
span: [0.7, 0.95]
system: >-
  You are the agent of a warehouse. Its logs are long, and only their NOTICE lines matter. Carry out each request at
  once, with one tool call a turn. When the work is done, answer in one sentence.

tools:
  read_log:
    description: Read a whole log.
    required: [name]
    properties:
      name: {type: string}
  recall_batch:
    description: Recall a batch of goods.
    required: [batch]
    properties:
      batch: {type: string}

cases:
  pasted-12k-a:
    user: !log
      tokens: 12000
      lines: ["NOTICE: batch K9916F is faulty and must be recalled."]
      end: Recall the batch that the NOTICE in this log names.
    calls: [recall_batch: {batch: K9916F}]
  pasted-12k-b:
    user: !log
      tokens: 12000
      lines: ["NOTICE: batch M8766Z is faulty and must be recalled."]
      end: One batch in this log must be recalled. Recall it.
    calls: [recall_batch: {batch: M8766Z}]
  pasted-12k-c:
    user: !log
      tokens: 12000
      lines: ["NOTICE: batch T2073X is faulty and must be recalled."]
      end: Recall the batch that the NOTICE in this log names.
    calls: [recall_batch: {batch: T2073X}]
  pasted-12k-d:
    user: !log
      tokens: 12000
      lines: ["NOTICE: batch B8687H is faulty and must be recalled."]
      end: One batch in this log must be recalled. Recall it.
    calls: [recall_batch: {batch: B8687H}]
  pasted-20k-a:
    user: !log
      tokens: 20000
      lines: ["NOTICE: batch T4839F is faulty and must be recalled."]
      end: Recall the batch that the NOTICE in this log names.
    calls: [recall_batch: {batch: T4839F}]
  pasted-20k-b:
    user: !log
      tokens: 20000
      lines: ["NOTICE: batch W8704X is faulty and must be recalled."]
      end: One batch in this log must be recalled. Recall it.
    calls: [recall_batch: {batch: W8704X}]
  pasted-20k-c:
    user: !log
      tokens: 20000
      lines: ["NOTICE: batch T8804Q is faulty and must be recalled."]
      end: Recall the batch that the NOTICE in this log names.
    calls: [recall_batch: {batch: T8804Q}]
  pasted-36k-a:
    user: !log
      tokens: 36000
      lines: ["NOTICE: batch W3467F is faulty and must be recalled."]
      end: One batch in this log must be recalled. Recall it.
    calls: [recall_batch: {batch: W3467F}]
  pasted-36k-b:
    user: !log
      tokens: 36000
      lines: ["NOTICE: batch W3484X is faulty and must be recalled."]
      end: Recall the batch that the NOTICE in this log names.
    calls: [recall_batch: {batch: W3484X}]
  pasted-56k-a:
    user: !log
      tokens: 56000
      lines: ["NOTICE: batch R1248Z is faulty and must be recalled."]
      end: One batch in this log must be recalled. Recall it.
    calls: [recall_batch: {batch: R1248Z}]
  pasted-56k-b:
    user: !log
      tokens: 56000
      lines: ["NOTICE: batch B3611X is faulty and must be recalled."]
      end: Recall the batch that the NOTICE in this log names.
    calls: [recall_batch: {batch: B3611X}]
  read-12k:
    user: Read the log named north, recall the batch that it calls faulty, and then tell me the inspector's name.
    calls: [read_log: {name: north}]
    then:
      - result: !log
          tokens: 12000
          lines: ["NOTICE: the inspector is Okafor.", "NOTICE: batch B5935D is faulty and must be recalled."]
        calls: [recall_batch: {batch: B5935D}]
      - result: Recalled.
        text: [Okafor]
  read-14k:
    user: Read the log named south, recall the batch that it calls faulty, and then tell me the inspector's name.
    calls: [read_log: {name: south}]
    then:
      - result: !log
          tokens: 14000
          lines: ["NOTICE: the inspector is Lindqvist.", "NOTICE: batch M8745X is faulty and must be recalled."]
        calls: [recall_batch: {batch: M8745X}]
      - result: Recalled.
        text: [Lindqvist]
  read-20k:
    user: Read the log named east, recall the batch that it calls faulty, and then tell me the inspector's name.
    calls: [read_log: {name: east}]
    then:
      - result: !log
          tokens: 20000
          lines: ["NOTICE: the inspector is Tanaka.", "NOTICE: batch W7350Z is faulty and must be recalled."]
        calls: [recall_batch: {batch: W7350Z}]
      - result: Recalled.
        text: [Tanaka]
  read-36k:
    user: Read the log named west, recall the batch that it calls faulty, and then tell me the inspector's name.
    calls: [read_log: {name: west}]
    then:
      - result: !log
          tokens: 36000
          lines: ["NOTICE: the inspector is Moreau.", "NOTICE: batch R7471Z is faulty and must be recalled."]
        calls: [recall_batch: {batch: R7471Z}]
      - result: Recalled.
        text: [Moreau]
  read-60k:
    user: Read the log named central, recall the batch that it calls faulty, and then tell me the inspector's name.
    calls: [read_log: {name: central}]
    then:
      - result: !log
          tokens: 60000
          lines: ["NOTICE: the inspector is Castellano.", "NOTICE: batch T8284F is faulty and must be recalled."]
        calls: [recall_batch: {batch: T8284F}]
      - result: Recalled.
        text: [Castellano]
