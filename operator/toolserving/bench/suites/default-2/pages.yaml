# Long runs of calls. Each call needs the result before it, and the answer needs a result from near the start.
span: [0.05, 0.4]
system: >-
  You are an operations agent. A list comes one page at a time, and each page names the cursor of the next. Read every
  page, with one call a turn and no comment, until `next` is null. Only then answer, in one sentence.

tools:
  list_hosts:
    description: Read one page of the list of hosts.
    required: [cursor]
    properties:
      cursor: {type: string}

cases:
  thirty-steps:
    user: Read the whole list from cursor cvvpbm, and then tell me which host is overheated.
    calls: [list_hosts: {cursor: cvvpbm}]
    then:
      - {result: {host: Kapok, state: healthy, next: cu6ekq}, calls: [list_hosts: {cursor: cu6ekq}]}
      - {result: {host: Elm, state: overheated, next: ceudvp}, calls: [list_hosts: {cursor: ceudvp}]}
      - {result: {host: Maple, state: healthy, next: cu5yfk}, calls: [list_hosts: {cursor: cu5yfk}]}
      - {result: {host: Upas, state: healthy, next: cvvxgp}, calls: [list_hosts: {cursor: cvvxgp}]}
      - {result: {host: Birch, state: healthy, next: cduzcr}, calls: [list_hosts: {cursor: cduzcr}]}
      - {result: {host: Cedar, state: healthy, next: cbwgsw}, calls: [list_hosts: {cursor: cbwgsw}]}
      - {result: {host: Rowan, state: healthy, next: cuq3mq}, calls: [list_hosts: {cursor: cuq3mq}]}
      - {result: {host: Dogwood, state: healthy, next: cv8rnp}, calls: [list_hosts: {cursor: cv8rnp}]}
      - {result: {host: Larch, state: healthy, next: ch4fzm}, calls: [list_hosts: {cursor: ch4fzm}]}
      - {result: {host: Spruce, state: healthy, next: ccvktq}, calls: [list_hosts: {cursor: ccvktq}]}
      - {result: {host: Aspen, state: healthy, next: c7m2rp}, calls: [list_hosts: {cursor: c7m2rp}]}
      - {result: {host: Quince, state: healthy, next: cwcdtq}, calls: [list_hosts: {cursor: cwcdtq}]}
      - {result: {host: Ginkgo, state: healthy, next: cf3meq}, calls: [list_hosts: {cursor: cf3meq}]}
      - {result: {host: Teak, state: healthy, next: cqb9yk}, calls: [list_hosts: {cursor: cqb9yk}]}
      - {result: {host: Zelkova, state: healthy, next: c3uv4p}, calls: [list_hosts: {cursor: c3uv4p}]}
      - {result: {host: Yew, state: healthy, next: cmznwq}, calls: [list_hosts: {cursor: cmznwq}]}
      - {result: {host: Oak, state: healthy, next: cv4rck}, calls: [list_hosts: {cursor: cv4rck}]}
      - {result: {host: Beech, state: healthy, next: c9jszw}, calls: [list_hosts: {cursor: c9jszw}]}
      - {result: {host: Walnut, state: healthy, next: ccb2zp}, calls: [list_hosts: {cursor: ccb2zp}]}
      - {result: {host: Cypress, state: healthy, next: cxvy5q}, calls: [list_hosts: {cursor: cxvy5q}]}
      - {result: {host: Ironwood, state: healthy, next: ckzp7w}, calls: [list_hosts: {cursor: ckzp7w}]}
      - {result: {host: Nutmeg, state: healthy, next: cna9rp}, calls: [list_hosts: {cursor: cna9rp}]}
      - {result: {host: Alder, state: healthy, next: cfwdsk}, calls: [list_hosts: {cursor: cfwdsk}]}
      - {result: {host: Juniper, state: healthy, next: cg3kew}, calls: [list_hosts: {cursor: cg3kew}]}
      - {result: {host: Ebony, state: healthy, next: chpp8q}, calls: [list_hosts: {cursor: chpp8q}]}
      - {result: {host: Hazel, state: healthy, next: ccfrpr}, calls: [list_hosts: {cursor: ccfrpr}]}
      - {result: {host: Hawthorn, state: healthy, next: cj7e5q}, calls: [list_hosts: {cursor: cj7e5q}]}
      - {result: {host: Pine, state: healthy, next: c6ujzq}, calls: [list_hosts: {cursor: c6ujzq}]}
      - {result: {host: Fir, state: healthy, next: null}, text: [Elm]}
  twenty-steps:
    send_back: {reasoning: reasoning}
    user: Read the whole list from cursor cvm9ew, and then tell me which host is unreachable.
    calls: [list_hosts: {cursor: cvm9ew}]
    then:
      - {result: {host: Elm, state: healthy, next: c9wxyw}, calls: [list_hosts: {cursor: c9wxyw}]}
      - {result: {host: Cedar, state: healthy, next: cbr76w}, calls: [list_hosts: {cursor: cbr76w}]}
      - {result: {host: Fir, state: healthy, next: c4uppq}, calls: [list_hosts: {cursor: c4uppq}]}
      - {result: {host: Hawthorn, state: unreachable, next: cpdsxq}, calls: [list_hosts: {cursor: cpdsxq}]}
      - {result: {host: Hazel, state: healthy, next: cbgcgq}, calls: [list_hosts: {cursor: cbgcgq}]}
      - {result: {host: Viburnum, state: healthy, next: cfdmwk}, calls: [list_hosts: {cursor: cfdmwk}]}
      - {result: {host: Aspen, state: healthy, next: cdaver}, calls: [list_hosts: {cursor: cdaver}]}
      - {result: {host: Alder, state: healthy, next: cd9nwk}, calls: [list_hosts: {cursor: cd9nwk}]}
      - {result: {host: Pine, state: healthy, next: cc6gwq}, calls: [list_hosts: {cursor: cc6gwq}]}
      - {result: {host: Spruce, state: healthy, next: cexj9p}, calls: [list_hosts: {cursor: cexj9p}]}
      - {result: {host: Cypress, state: healthy, next: cwnsdk}, calls: [list_hosts: {cursor: cwnsdk}]}
      - {result: {host: Ironwood, state: healthy, next: c6srsq}, calls: [list_hosts: {cursor: c6srsq}]}
      - {result: {host: Juniper, state: healthy, next: ckcedw}, calls: [list_hosts: {cursor: ckcedw}]}
      - {result: {host: Walnut, state: healthy, next: cm2jsw}, calls: [list_hosts: {cursor: cm2jsw}]}
      - {result: {host: Beech, state: healthy, next: cftagr}, calls: [list_hosts: {cursor: cftagr}]}
      - {result: {host: Ginkgo, state: healthy, next: cnezuk}, calls: [list_hosts: {cursor: cnezuk}]}
      - {result: {host: Upas, state: healthy, next: c3tkxk}, calls: [list_hosts: {cursor: c3tkxk}]}
      - {result: {host: Teak, state: healthy, next: cz6jtp}, calls: [list_hosts: {cursor: cz6jtp}]}
      - {result: {host: Rowan, state: healthy, next: null}, text: [Hawthorn]}
  fourteen-steps:
    send_back: {reasoning: never}
    user: Read the whole list from cursor ctsn2k, and then tell me which host is draining.
    calls: [list_hosts: {cursor: ctsn2k}]
    then:
      - {result: {host: Rowan, state: healthy, next: c4jsjm}, calls: [list_hosts: {cursor: c4jsjm}]}
      - {result: {host: Hawthorn, state: draining, next: czw9nq}, calls: [list_hosts: {cursor: czw9nq}]}
      - {result: {host: Zelkova, state: healthy, next: c482np}, calls: [list_hosts: {cursor: c482np}]}
      - {result: {host: Quince, state: healthy, next: cchdhq}, calls: [list_hosts: {cursor: cchdhq}]}
      - {result: {host: Kapok, state: healthy, next: cgmgsr}, calls: [list_hosts: {cursor: cgmgsr}]}
      - {result: {host: Upas, state: healthy, next: c7w5aq}, calls: [list_hosts: {cursor: c7w5aq}]}
      - {result: {host: Hazel, state: healthy, next: c8xn4w}, calls: [list_hosts: {cursor: c8xn4w}]}
      - {result: {host: Teak, state: healthy, next: cc5ydq}, calls: [list_hosts: {cursor: cc5ydq}]}
      - {result: {host: Ginkgo, state: healthy, next: c4z3gq}, calls: [list_hosts: {cursor: c4z3gq}]}
      - {result: {host: Yew, state: healthy, next: c7fq4w}, calls: [list_hosts: {cursor: c7fq4w}]}
      - {result: {host: Maple, state: healthy, next: cmc49w}, calls: [list_hosts: {cursor: cmc49w}]}
      - {result: {host: Cypress, state: healthy, next: cprp2k}, calls: [list_hosts: {cursor: cprp2k}]}
      - {result: {host: Viburnum, state: healthy, next: null}, text: [Hawthorn]}
  thirteen-steps:
    send_back: {no_text: empty}
    user: Read the whole list from cursor cueaaw, and then tell me which host is rebooting.
    calls: [list_hosts: {cursor: cueaaw}]
    then:
      - {result: {host: Elm, state: healthy, next: cdt28m}, calls: [list_hosts: {cursor: cdt28m}]}
      - {result: {host: Spruce, state: healthy, next: cq6g5m}, calls: [list_hosts: {cursor: cq6g5m}]}
      - {result: {host: Oak, state: healthy, next: cajgkr}, calls: [list_hosts: {cursor: cajgkr}]}
      - {result: {host: Aspen, state: rebooting, next: ch3vmp}, calls: [list_hosts: {cursor: ch3vmp}]}
      - {result: {host: Upas, state: healthy, next: cuq5ek}, calls: [list_hosts: {cursor: cuq5ek}]}
      - {result: {host: Hawthorn, state: healthy, next: c82n7q}, calls: [list_hosts: {cursor: c82n7q}]}
      - {result: {host: Teak, state: healthy, next: cyv57r}, calls: [list_hosts: {cursor: cyv57r}]}
      - {result: {host: Yew, state: healthy, next: cq587r}, calls: [list_hosts: {cursor: cq587r}]}
      - {result: {host: Pine, state: healthy, next: ceuetr}, calls: [list_hosts: {cursor: ceuetr}]}
      - {result: {host: Larch, state: healthy, next: ca6r3m}, calls: [list_hosts: {cursor: ca6r3m}]}
      - {result: {host: Zelkova, state: healthy, next: cwa34m}, calls: [list_hosts: {cursor: cwa34m}]}
      - {result: {host: Rowan, state: healthy, next: null}, text: [Aspen]}
