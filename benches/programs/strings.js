// Building, scanning and splitting text.
function render(rows) {
  let text = "";
  for (let i = 0; i < rows; i++) text += `${i},name${i % 17},${i % 2 ? "yes" : "no"}\n`;
  return text;
}

function scan(text) {
  let digits = 0;
  for (let i = 0; i < text.length; i++) if (text[i] >= "0" && text[i] <= "9") digits++;
  return digits;
}

function parse(text) {
  let sum = 0;
  for (const line of text.trimEnd().split("\n")) {
    const [id, name, flag] = line.split(",");
    if (flag === "yes" && name.startsWith("name1")) sum += Number(id) + name.slice(4).length;
  }
  return sum;
}

let total = 0;
for (let round = 0; round < 6000 * SHARE; round++) {
  const text = render(200 + (round & 7));
  total += scan(text) + parse(text);
}
print(total);
