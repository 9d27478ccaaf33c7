# Every rule, with the info and house style ones.
select: [ALL]
