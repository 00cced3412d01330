// The loop is entered in the middle, with several live locals.
function sum(limit) { var total = 0; for (var i = 0; i < limit; i++) total = (total + i) | 0; return total; }
print(sum(5000));
