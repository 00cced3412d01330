// A resume point of a long frame is written as its hints.
// adds:  like r
function f(x) {
  var v1 = x + 1, v2 = x + 2, v3 = x + 3, v4 = x + 4, v5 = x + 5, v6 = x + 6, v7 = x + 7, v8 = x + 8, v9 = x + 9, v10 = x + 10, v11 = x + 11, v12 = x + 12, v13 = x + 13, v14 = x + 14, v15 = x + 15,
    v16 = x + 16, v17 = x + 17, v18 = x + 18, v19 = x + 19, v20 = x + 20, v21 = x + 21, v22 = x + 22, v23 = x + 23, v24 = x + 24, v25 = x + 25, v26 = x + 26, v27 = x + 27, v28 = x + 28, v29 = x + 29, v30 = x + 30;
  return [v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11, v12, v13, v14, v15,
    v16, v17, v18, v19, v20, v21, v22, v23, v24, v25, v26, v27, v28, v29, v30];
}
f(1);
