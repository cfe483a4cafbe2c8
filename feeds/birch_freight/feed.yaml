schema: invoice
description: Birch Freight sends semicolons and decimal commas.
owner: logistics@example.com
