schema: invoice
description: Alder Office Supply sends a CSV file each month.
