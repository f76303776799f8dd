version: 1
name: invoice-processing
owner: Accounts Payable
purpose: Matches supplier invoices to purchase orders and pays them.
attested: 2026-10-05
model: { provider: azure, name: gpt-6 }
triggered_by: event
data: [confidential]
untrusted_inputs: [email, uploaded_files]
tools:
  - name: read_invoice
    permissions: [read]
    source: { package: "@example/invoice-ocr", version: "4.1.0" }
  - name: get_purchase_order
    permissions: [read]
  - name: update_supplier_bank_details
    permissions: [write]
    confirmation: prompted
  - name: pay_invoice
    permissions: [move_money]
    confirmation: above_limit
    limit: 10000 GBP an invoice
credentials: { identity: own, scope: narrow, lifetime: short }
memory: { retention: none }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
