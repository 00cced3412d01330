const s = "abcabc";
show("making", () => String(), () => String(null), () => typeof new String(1), () => new String("ab").length,
  () => String.fromCharCode(65, 65602), () => String.fromCodePoint(0x1d4b3).length, () => String.fromCodePoint(-1));
show("units", () => [s.charAt(1), s.charAt(9), s.charCodeAt(), s.charCodeAt(-1), s.at(-1), s[2]],
  () => ["𝒳".codePointAt(0), "𝒳".codePointAt(1), "".codePointAt(0)]);
show("searching", () => [s.indexOf("c"), s.indexOf("c", 3), s.indexOf("", 99), s.indexOf("x")],
  () => [s.lastIndexOf("ab"), s.lastIndexOf("ab", 2), s.lastIndexOf("a", NaN), s.lastIndexOf("")],
  () => [s.includes("ca"), s.startsWith("bc", 1), s.endsWith("ab", 2), s.endsWith("abcabcd")]);
show("parts", () => [s.slice(-2), s.slice(3, 1), s.substring(3, 1), s.substring(-1, NaN), s.substr(-3, 2), s.substr(4)],
  () => [s.split("b"), s.split("", 2), s.split(), "".split(""), "".split("a"), s.split("c", 0)]);
show("changing", () => [" a \n".trim(), "\ufeff a ".trimStart(), " a ".trimEnd(), "Straße".toUpperCase(), "ΑΣ".toLowerCase()],
  () => ["a".padStart(4, "xy"), "a".padEnd(3), "a".padEnd(3, ""), "ab".repeat(2), "a".concat(1, null)],
  () => "a".repeat(-1), () => "\ud800a".toUpperCase().charCodeAt(0), () => "".repeat(2 ** 30));
show("replacing", () => s.replace("b", "[$&$`$'$$$1]"), () => s.replace("c", (m, i, all) => m + i + all.length),
  () => s.replaceAll("a", ""), () => "ab".replaceAll("", "-"), () => s.replace("x", "y"));
show("receivers", () => "".trim.call(12), () => "".trim.call(null), () => "".toString.call(1), () => Object("a").valueOf(),
  () => ["a".localeCompare("b"), "b".localeCompare("a"), "a".localeCompare("a")]);
show("escapes", () => encodeURIComponent("a b/é𝒳"), () => encodeURI("a b/?#"), () => decodeURIComponent("%2f%C3%A9"),
  () => decodeURI("%2f%20"), () => decodeURI("%C3"), () => encodeURI("\ud800"), () => escape("a é€+"), () => unescape("%u20ac%e9%z"));
