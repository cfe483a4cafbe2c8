name: invoice
table: invoice_lines
description: One row for each line of a supplier's invoice.
owner: payables@example.com
key: [invoice_no, line_no]
synonyms: {bill: invoice}
fields:
  - name: invoice_no
    description: The supplier's number for the invoice.
    pattern: "[A-Z]{2}-[0-9]+"
  - name: line_no
    type: integer
    description: The line's position on the invoice.
    aliases: [line, pos]
  - name: invoice_date
    type: date
    description: The day on which the invoice was issued.
    required: true
  - name: description
    description: The goods or service.
    aliases: [item, service]
  - name: quantity
    type: integer
    description: How many units were billed.
    aliases: [units]
    min: 1
  - name: unit_price
    type: number
    description: The price or rate of one unit.
    unit: usd
    aliases: [rate]
  - name: line_total
    type: number
    description: The line's amount before tax.
    required: true
    unit: usd
    aliases: [amount, extended amount]
checks:
  - {rule: quantity * unit_price = line_total, tolerance: 0.01}
