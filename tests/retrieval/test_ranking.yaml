# A small fleet's memory, written and labelled by a model for this project.
# Each fragment answers its `asked` question, and its `reworded` one, which shares no word with it but stop words.
# `nearby` is on the same topic, and no fragment answers it. `unrelated` questions have nothing to do with any fragment.
fragments:
  - text: Signing keys rotate every 90 days.
    asked: how often do we rotate signing keys
    reworded: frequency of replacing cryptographic signature secrets
    nearby: which algorithm do the signing keys use
  - text: The gateway timeout is 30 seconds.
    asked: what is the gateway timeout
    reworded: how long until the API proxy gives up on a request
    nearby: how do I add a route to the gateway
  - text: Database backups run nightly at 02:00 UTC and are kept for 35 days.
    asked: how long are database backups kept
    reworded: retention period of the DB snapshots
    nearby: are database backups encrypted
  - text: The spare key is under the blue flowerpot.
    asked: where is the spare key
    reworded: what is hidden beneath the plant pot
    nearby: who else has a key to the building
  - text: Physicians must wash their hands before every operation.
    asked: when must physicians wash their hands
    reworded: doctor hygiene prior to surgery
    nearby: how many physicians work the night shift
  - text: The car would not start because its battery was flat.
    asked: why would the car not start
    reworded: vehicle engine dead, no power
    nearby: when is the car due for new tyres
  - text: Employees get 25 days of paid vacation a year.
    asked: how many vacation days do employees get
    reworded: annual holiday allowance for staff
    nearby: can employees work from abroad
  - text: Refunds reach the customer's card within five business days.
    asked: how long do refunds take
    reworded: when will a buyer get their money back
    nearby: who approves refunds above 500 euros
  - text: To roll back a bad release, run `deployctl revert` with the previous tag.
    asked: how do I roll back a release
    reworded: undo a broken deployment
    nearby: who writes the release notes
  - text: The staging cluster is shut down on weekends to save money.
    asked: why is staging down on weekends
    reworded: test servers switched off on Saturday and Sunday to cut costs
    nearby: how many nodes does the staging cluster have
  - text: Dogs are not allowed in the office.
    asked: are dogs allowed in the office
    reworded: can I bring my puppy to work
    nearby: what time does the office open
  - text: Invoices are payable within 30 days of receipt.
    asked: when are invoices payable
    reworded: deadline for settling a bill
    nearby: which currency do we use on invoices
  - text: The worker crashed because it ran out of memory while resizing large images.
    asked: why did the worker crash
    reworded: process killed by OOM when scaling big photos
    nearby: which image formats can users upload
  - text: Passwords need at least 14 characters and are checked against known breaches.
    asked: minimum password length in characters
    reworded: how long must a login passphrase be
    nearby: how do I reset a forgotten password
  - text: Flights longer than six hours may be booked in business class.
    asked: when can I book a business class flight
    reworded: premium airline seats for long-haul travel
    nearby: which airline do we have a discount with for flights
  - text: Logs are deleted after two weeks.
    asked: when are logs deleted
    reworded: logfile retention period
    nearby: what format are the logs written in
  - text: The public API allows 600 requests a minute for each token; above that it answers 429.
    asked: how many API requests are allowed per minute
    reworded: what is the rate limit before throttling
    nearby: does the public API support pagination
  - text: Postgres autovacuum fell behind on the events table, which made queries slow. Lowering the scale factor to 0.01 fixed it.
    asked: why were queries on the events table slow
    reworded: sluggish database performance from bloat and vacuuming
    nearby: how is the events table partitioned
  - text: Every pull request needs two approvals before it is merged.
    asked: how many approvals does a pull request need
    reworded: reviewers required to accept a git change
    nearby: is there a template for pull requests
  - text: The fire alarm is tested on the first Monday of each month.
    asked: when is the fire alarm tested
    reworded: smoke detector inspection schedule
    nearby: where is the nearest fire extinguisher
  - text: TLS certificates renew automatically 20 days before they expire.
    asked: when do TLS certificates renew
    reworded: is the SSL cert refreshed without manual work
    nearby: which TLS cipher suites are enabled
  - text: Laptops are replaced every three years.
    asked: how often are laptops replaced
    reworded: when do I get a new computer
    nearby: may I install Linux on my laptop
  - text: The trading bot stops buying when the daily loss passes two percent.
    asked: at what loss does the trading bot stop
    reworded: drawdown limit for the automated stock trader
    nearby: which exchanges does the trading bot connect to
  - text: Children under twelve eat for free.
    asked: do children eat for free
    reworded: kids' meals cost nothing
    nearby: is there a playground for children
  - text: Builds got three times faster after we cached the Docker layers that install dependencies.
    asked: what made the builds faster
    reworded: speed up container image compilation with reuse
    nearby: which registry do we push Docker images to
  - text: Customer data is stored only in Frankfurt and never leaves the European Union.
    asked: where is customer data stored
    reworded: is client information kept in Germany or the EU
    nearby: how can a customer export their data
  - text: The on-call engineer must acknowledge a page within 15 minutes.
    asked: how quickly must on-call acknowledge a page
    reworded: response time for alerts when on pager duty
    nearby: how much extra is the on-call engineer paid
  - text: Heavy rain flooded the warehouse basement in March.
    asked: when was the warehouse flooded
    reworded: storm water damage in the storage cellar
    nearby: how large is the warehouse
  - text: Redis evicts the least recently used keys once it holds 4 GB.
    asked: which keys does Redis evict
    reworded: LRU cache memory limit policy
    nearby: which Redis version do we run
  - text: Salaries are paid on the last Friday of the month.
    asked: when are salaries paid
    reworded: what day do wages arrive
    nearby: how are salary raises decided
unrelated:
  - how long to proof sourdough
  - who won the 1998 world cup
  - what is the capital of Mongolia
  - how do octopuses change colour
  - best fingering for a B minor scale on the piano
  - when did the Ming dynasty end
  - how far is Neptune from the sun
  - what does a sonnet's rhyme scheme look like
  - how to prune an apple tree
  - why do cats purr
  - how many players are in a rugby team
  - what is the derivative of the tangent
  - how to knit a scarf
  - which grapes go into champagne
  - what causes the northern lights
  - how to say thank you in Finnish
  - who painted the Night Watch
  - how deep is the Mariana Trench
  - rules for castling in chess
  - how many days does a hen's egg take to hatch
