// Runs before each of the other programs.
function spell(value) {
  if (typeof value === "string") return "'" + value + "'";
  if (Object.is(value, -0)) return "-0";
  if (typeof value === "function") return "function " + value.name;
  if (value === null || typeof value !== "object") return String(value);
  var parts = [];
  if (Array.isArray(value) || ArrayBuffer.isView(value)) {
    for (var i = 0; i < value.length; i++) parts.push(i in value ? spell(value[i]) : "hole");
    return "[" + parts.join(" ") + "]";
  }
  Object.keys(value).forEach(key => parts.push(key + ":" + spell(value[key])));
  return "{" + parts.join(" ") + "}";
}

// Prints what each function returns, or the kind of error that it throws.
function show(label) {
  var line = label + ":";
  for (var i = 1; i < arguments.length; i++) {
    try {
      line += " " + spell((0, arguments[i])());
    } catch (error) {
      line += " throws " + (error instanceof Error ? error.name : spell(error));
    }
  }
  print(line);
}
