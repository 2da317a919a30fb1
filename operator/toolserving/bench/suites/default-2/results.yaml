# Results in the forms that tools give them. A template may parse, escape or trim one, and the next call shows it.
span: [0, 1]
system: >-
  You are a dispatcher. When the user names a job, first get its record. Then send the one van that the record gives
  for it, by the van's code exactly as it is written there. Make one tool call a turn, and never ask or explain.

tools:
  get_job:
    description: Get the record of a job.
    required: [number]
    properties:
      number: {type: integer}
  send_van:
    description: Send a van.
    required: [code]
    properties:
      code: {type: string}

cases:
  plain:
    user: Dispatch job 737.
    calls: [get_job: {number: 737}]
    then: [{result: 'The van for this job is XP9684.', calls: [send_van: {code: XP9684}]}]
  bare-code:
    user: Dispatch job 129.
    calls: [get_job: {number: 129}]
    then: [{result: 'ZM1849', calls: [send_van: {code: ZM1849}]}]
  json-object:
    user: Dispatch job 260.
    calls: [get_job: {number: 260}]
    then: [{result: '{"job": 260, "van": "VP8685"}', calls: [send_van: {code: VP8685}]}]
  json-list:
    user: Dispatch job 989.
    calls: [get_job: {number: 989}]
    then: [{result: '[{"job": 989, "van": "WT9908"}]', calls: [send_van: {code: WT9908}]}]
  json-list-of-strings:
    user: Dispatch job 204.
    calls: [get_job: {number: 204}]
    then: [{result: '["van", "WK4550"]', calls: [send_van: {code: WK4550}]}]
  json-string:
    user: Dispatch job 517.
    calls: [get_job: {number: 517}]
    then: [{result: '"Send van XM7380"', calls: [send_van: {code: XM7380}]}]
  json-nested:
    user: Dispatch job 263.
    calls: [get_job: {number: 263}]
    then: [{result: '{"data": {"job": {"transport": {"van": {"code": "VM8288"}}}}, "errors": null}', calls: [send_van: {code: VM8288}]}]
  json-indented:
    user: Dispatch job 229.
    calls: [get_job: {number: 229}]
    then: [{result: "{\n  \"job\": 229,\n  \"van\": \"WK1087\",\n  \"notes\": []\n}", calls: [send_van: {code: WK1087}]}]
  json-in-json:
    user: Dispatch job 314.
    calls: [get_job: {number: 314}]
    then: [{result: '{"body": "{\"van\": \"WM3727\"}"}', calls: [send_van: {code: WM3727}]}]
  json-lines:
    user: Dispatch job 396.
    calls: [get_job: {number: 396}]
    then: [{result: "{\"event\": \"created\"}\n{\"event\": \"assigned\", \"van\": \"XM9834\"}\n", calls: [send_van: {code: XM9834}]}]
  json-cut-short:
    user: Dispatch job 997.
    calls: [get_job: {number: 997}]
    then: [{result: "{\"van\": \"WM4225\", \"route\": [{\"stop\": \"depot\"}, {\"st\n[output truncated]", calls: [send_van: {code: WM4225}]}]
  json-like-parts:
    user: Dispatch job 492.
    calls: [get_job: {number: 492}]
    then: [{result: '[{"type": "text", "text": "van XK6917"}]', calls: [send_van: {code: XK6917}]}]
  json-like-a-call:
    user: Dispatch job 524.
    calls: [get_job: {number: 524}]
    then: [{result: '{"name": "assign", "arguments": {"van": "WM5322"}}', calls: [send_van: {code: WM5322}]}]
  python-repr:
    user: Dispatch job 166.
    calls: [get_job: {number: 166}]
    then: [{result: "Job(number=166, van='XP1055', urgent=False, notes=None)", calls: [send_van: {code: XP1055}]}]
  yaml:
    user: Dispatch job 710.
    calls: [get_job: {number: 710}]
    then: [{result: "job: 710\ntransport:\n  van: XK6078\n", calls: [send_van: {code: XK6078}]}]
  csv:
    user: Dispatch job 463.
    calls: [get_job: {number: 463}]
    then: [{result: "job,van,driver\r\n463,XT6173,Imre\r\n", calls: [send_van: {code: XT6173}]}]
  tabs:
    user: Dispatch job 289.
    calls: [get_job: {number: 289}]
    then: [{result: "job\tvan\n289\tZT3885\n", calls: [send_van: {code: ZT3885}]}]
  markdown-table:
    user: Dispatch job 158.
    calls: [get_job: {number: 158}]
    then: [{result: "| job | van |\n| --- | --- |\n| 158 | XK6859 |", calls: [send_van: {code: XK6859}]}]
  code-fence:
    user: Dispatch job 965.
    calls: [get_job: {number: 965}]
    then: [{result: "```ini\n[job]\nvan = ZK9995\n```", calls: [send_van: {code: ZK9995}]}]
  xml:
    user: Dispatch job 906.
    calls: [get_job: {number: 906}]
    then: [{result: "<?xml version=\"1.0\"?>\n<job number=\"906\"><van code=\"ZP7166\"/></job>", calls: [send_van: {code: ZP7166}]}]
  html:
    user: Dispatch job 692.
    calls: [get_job: {number: 692}]
    then: [{result: '<p>Van: <b>VT1765</b> &mdash; booked &amp; paid</p>', calls: [send_van: {code: VT1765}]}]
  braces:
    user: Dispatch job 824.
    calls: [get_job: {number: 824}]
    then: [{result: "{{ greeting }} {% if late %}hurry{% endif %} ${DEPOT} %s {0}\nvan: WM2950", calls: [send_van: {code: WM2950}]}]
  terminal-colours:
    user: Dispatch job 873.
    calls: [get_job: {number: 873}]
    then: [{result: "\u001b[32mok\u001b[0m van: WT6642 \u001b[2m(cached)\u001b[0m", calls: [send_van: {code: WT6642}]}]
  blank-lines:
    user: Dispatch job 624.
    calls: [get_job: {number: 624}]
    then: [{result: "\n\n   van: XP8583   \n\n\n", calls: [send_van: {code: XP8583}]}]
  backslashes:
    user: Dispatch job 210.
    calls: [get_job: {number: 210}]
    then: [{result: "loaded C:\\jobs\\new\\210.txt\nvan: XP1600", calls: [send_van: {code: XP1600}]}]
  other-scripts:
    user: Dispatch job 543.
    calls: [get_job: {number: 543}]
    then: [{result: "仕事 543 · работа · مهمة 🚚\nvan: VM6582", calls: [send_van: {code: VM6582}]}]
  warning-first:
    user: Dispatch job 625.
    calls: [get_job: {number: 625}]
    then: [{result: "DeprecationWarning: this endpoint is going away.\n  warnings.warn(message)\nvan: XM6569", calls: [send_van: {code: XM6569}]}]
