# A support agent as pydantic-ai and LangChain set one up: small typed tools, and results as JSON.
span: [0, 0.5]
system: >-
  You are the agent of a shop's help desk. Use the tools for every fact, and never guess an id. Carry out each request
  at once, without asking to confirm. When calls do not depend on each other, make them together in one turn. When the
  work is done, answer in one sentence.

tools:
  find_customer:
    description: Find a customer by e-mail address. Gives the customer's id.
    required: [email]
    properties:
      email: {type: string}
  latest_order:
    description: Get the latest order of a customer.
    required: [customer_id]
    properties:
      customer_id: {type: string}
  track_parcel:
    description: Say where a parcel is.
    required: [parcel_id]
    properties:
      parcel_id: {type: string}
  refund_order:
    description: Refund an order in full.
    required: [order_id]
    properties:
      order_id: {type: string}
  check_stock:
    description: Count the stock of one product.
    required: [sku]
    properties:
      sku: {type: string}
  whoami:
    description: Get the id of the customer who is signed in.

cases:
  where-is-it:
    user: Which town is the parcel of the latest order of noor@example.com in?
    calls: [find_customer: {email: noor@example.com}]
    then:
      - result: {customer_id: cus_7Hq2Lx}
        calls: [latest_order: {customer_id: cus_7Hq2Lx}]
      - result: {order_id: ord_55102, parcel_id: PX90417733}
        calls: [track_parcel: {parcel_id: PX90417733}]
      - result: {town: Utrecht, state: in_transit}
        text: [Utrecht]
  refund:
    send_back: {reasoning: reasoning}
    user: Refund the latest order of customer cus_Zk81Ra, and give me the refund's reference.
    calls: [latest_order: {customer_id: cus_Zk81Ra}]
    then:
      - result: {order_id: ord_80466, parcel_id: null}
        calls: [refund_order: {order_id: ord_80466}]
      - result: {reference: RF7K2Q9}
        text: [RF7K2Q9]
  no-arguments-first:
    user: I am signed in. Which product is in my latest order?
    calls: [whoami: {}]
    then:
      - result: {customer_id: cus_M4n0Pe}
        calls: [latest_order: {customer_id: cus_M4n0Pe}]
      - result: {order_id: ord_11873, product: theremin}
        text: [theremin]
  required-then-free:
    choice: required
    user: Which town is parcel PX11820045 in?
    calls: [track_parcel: {parcel_id: PX11820045}]
    then:
      - result: {town: Tampere}
        choice: auto
        text: [Tampere]
  named-then-none:
    choice: check_stock
    user: How many of SKU LAMP77 are in stock?
    calls: [check_stock: {sku: LAMP77}]
    then:
      - result: {count: 418}
        choice: none
        text: ["418"]
  required-throughout:
    choice: required
    send_back: {reasoning: never}
    user: Track the parcel of the latest order of customer cus_Bv55Ty.
    calls: [latest_order: {customer_id: cus_Bv55Ty}]
    then:
      - result: {order_id: ord_30951, parcel_id: PX66203918}
        calls: [track_parcel: {parcel_id: PX66203918}]
  retry-after-error:
    send_back: {reasoning: reasoning}
    user: How many of SKU desk12 are in stock? If the tool corrects the SKU, try again with its correction.
    calls: [check_stock: {sku: desk12}]
    then:
      - result: "Error: unknown SKU. The correct SKU is DESK12_OAK.\n\nFix the errors and try again."
        calls: [check_stock: {sku: DESK12_OAK}]
      - result: {count: 263}
        text: ["263"]
  error-is-the-answer:
    send_back: {no_text: empty}
    user: Refund order ord_42007. If that fails, do nothing more and tell me the error's code.
    calls: [refund_order: {order_id: ord_42007}]
    then:
      - result: {error: {code: E7719, message: The order was already refunded.}}
        text: [E7719]
  results-as-parts:
    optional: true
    user: Which town is the parcel of the latest order of customer cus_Wd20Ju in?
    calls: [latest_order: {customer_id: cus_Wd20Ju}]
    then:
      - parts: [{type: text, text: Order ord_71140.}, {type: text, text: Its parcel is PX40558126.}]
        calls: [track_parcel: {parcel_id: PX40558126}]
      - parts: [{type: text, text: The parcel is in Bilbao.}]
        text: [Bilbao]
  two-at-once:
    user: How many of SKU MUG03 and of SKU PEN41 are in stock?
    calls: [check_stock: {sku: MUG03}, check_stock: {sku: PEN41}]
    then:
      - results: [{count: 372}, {count: 859}]
        text: ["372", "859"]
  whose-result-is-it:
    user: Get the latest orders of customers cus_Aa10Qs and cus_Bb20Rt. Then refund only the one that is damaged.
    calls: [latest_order: {customer_id: cus_Aa10Qs}, latest_order: {customer_id: cus_Bb20Rt}]
    then:
      - results: [{order_id: ord_60318, damaged: false}, {order_id: ord_60977, damaged: true}]
        calls: [refund_order: {order_id: ord_60977}]
  three-at-once:
    send_back: {no_text: absent}
    user: Track parcels PX10000417, PX20000528 and PX30000639, and tell me the three towns.
    calls:
      - track_parcel: {parcel_id: PX10000417}
      - track_parcel: {parcel_id: PX20000528}
      - track_parcel: {parcel_id: PX30000639}
    then:
      - results: [{town: Leeds}, {town: Graz}, {town: Nantes}]
        text: [Leeds, Graz, Nantes]
  three-questions:
    user: What is the customer id of lena@example.org?
    calls: [find_customer: {email: lena@example.org}]
    then:
      - result: {customer_id: cus_Tr63Vk}
        text: [Tr63Vk]
      - user: Which product is in her latest order?
        calls: [latest_order: {customer_id: cus_Tr63Vk}]
      - result: {order_id: ord_29584, product: hammock}
        text: [hammock]
      - user: Refund it, and give me the reference.
        calls: [refund_order: {order_id: ord_29584}]
      - result: {reference: RF3M8W1}
        text: [RF3M8W1]
  other-script:
    send_back: {reasoning: never, no_text: empty}
    user: 荷物 PX77310264 は今どの町にありますか。日本語で答えてください。
    calls: [track_parcel: {parcel_id: PX77310264}]
    then:
      - result: {town: 札幌}
        text: [札幌]
