quick: {folds: 2, ratings: few.csv}
changes:
  ratings: more.csv
  items: items.csv
  users: users.csv
  options: not_rated=1
  threshold: 5
  output: lists.csv
  folds: 3
  length: 1
  quick: false
files:  # put into the folder in which the chapter runs
  few.csv: "a,1,5\na,2,1\na,3,4\nb,1,4\nb,2,2\nb,4,5\nc,2,3\nc,3,5\nc,5,1\n"
  more.csv: "a,1,5\na,2,1\na,3,4\nb,1,4\nb,2,2\nb,4,5\nc,2,3\nc,3,5\nc,5,1\nd,1,2\nd,5,4\n"
  items.csv: "item,genres\n1,Action|Drama\n2,Drama\n3,Action\n4,Action\n5,Drama\n"
  users.csv: "user,age\na,20\nb,22\nc,60\n"
