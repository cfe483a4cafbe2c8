schema: invoice
description: Alder Office Supply sends a CSV file each month.
guarantees: {due: "0 9 5 * *", grace: 2d}   # due at 09:00 on the 5th, and late two days after
