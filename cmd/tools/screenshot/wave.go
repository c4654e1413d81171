package main

// wave makes a repository, and leaves its workers in the states to be pictured.
const wave = `
git init -q -b main shop
cd shop
git config user.name wavedeck
git config user.email wavedeck@example.invalid
printf 'book 12\nlamp 30\nmug 8\n' > prices.txt
printf 'cookie\nredis\n' > stores.txt
git add .
git commit -qm 'Open the shop'
start() { name=$1 goal=$2; shift 2; wavedeck dispatch --agent scripted --name "$name" --prompt "$goal" "$@"; }

start docs 'Describe the shop.
RUN: echo "# Shop" > README.md
RUN: wavedeck report --status done' --check 'test -s README.md'
wavedeck gate docs
wavedeck land docs

start cart 'Add coupons to the cart.
SAY: I will add two coupons and mark the lamp down.
RUN: printf "SPRING 10\nSTAFF 25\n" > coupons.txt
RUN: printf "book 12\nlamp 27\nmug 8\n" > prices.txt
RUN: git status --short
RUN: wavedeck report --status done --note "Two coupons"' --check 'grep -q SPRING coupons.txt'
wavedeck gate cart --verify

start auth 'Add refresh tokens.
SAY: First I need to know where sessions are kept.
RUN: cat stores.txt
SAY: There are two stores, and the brief names neither.
RUN: wavedeck report --status blocked --note "Which token store should I use?"'
wavedeck gate auth --until blocked

start search 'Rank results by price.
SAY: The index needs every product, cheapest first.
RUN: echo "pen 2" >> prices.txt
RUN: sort -n -k2 prices.txt | tee index.txt
SAY: Now the ranking itself.
SLEEP: 600'

start billing 'Move billing to the new API.
SAY: The old invoices table has to go first.
RUN: echo "DROP TABLE invoices_old;" > 002.sql
ASK: Apply the migration 002.sql?'

start e2e 'Test checkout from end to end.' --after search --after billing
`
