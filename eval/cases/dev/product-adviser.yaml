version: 1
name: product-adviser
owner: Online Merchandising
purpose: Recommends products and remembers what worked in earlier conversations.
model: { provider: google, name: gemini-flash }
triggered_by: person
rich_output: false
data: [public, personal]
untrusted_inputs: [external_chat, other]
tools:
  - name: search_catalogue
    permissions: [read]
  - name: read_product_reviews
    permissions: [read]
  - name: get_my_orders
    permissions: [read]
credentials: { identity: user, scope: narrow, lifetime: short, per_user_access: true }
memory:
  retention: persistent
  shared_across_users: true
  store: shopper-learnings
logging: { destination: application }
kill_switch: { available: true, tested: true }
