const exec = (pattern, text) => () => { const found = pattern.exec(text); return found && [found.index, ...found]; };
show("backtracking", exec(/(a|ab)(c|bcd)(d*)/, "abcd"), exec(/(z)((a+)?(b+)?(c))*/, "zaacbbbcac"), exec(/(a*)*/, "b"), exec(/(a*)+/, "b"), exec(/a{2,3}?b|(?:x|y){2}/, "aaaab"),
  exec(/(a*?)\1b/, "aaaab"), exec(/^(?:a|b)*?c$/m, "x\nabc\n"), exec(/\bb\B./s, "ab bc"), exec(/[^]\k<n>(?<n>b)/, "ab"));
show("lookaround", exec(/(?=(a+))a*b\1/, "baaabac"), exec(/(.*?)a(?!(a+)b\2c)\2(.*)/, "baaabaac"), exec(/(?<=(\d+)(\d+))$/, "1053"), exec(/(?<=\1(a))b/, "aab"), exec(/(?<!a)b/, "abb"));
show("characters", () => [/^.$/u.test("\u{1f600}"), /^.$/.test("\u{1f600}"), /\ude00/u.test("\u{1f600}"), RegExp("\ud83d").test("\u{1f600}"), /\u212a/i.test("k"), /\u212a/iu.test("k"),
  /[^a]/i.test("A"), /\W/iu.test("\u017f"), /[à-ÿ]/i.test("É"), /(é)\1/i.test("éÉ"), /^\p{Lu}\P{L}\p{Script=Greek}$/u.test("A1π"), /^\s+$/.test("\ufeff\u2028\u3000\u1680")]);
show("state", () => { const r = /a/y; return ["aab", "aab", "aab"].map(text => [r.test(text), r.lastIndex]); },
  () => /(?<x>b)(c)?/d.exec("ab").indices, () => (/(b)(c)/.test("abcd"), [RegExp.$2, RegExp.leftContext]), () => String(RegExp("/[/]\n", "ig")), () => RegExp("("), () => RegExp("a", "gg"));
show("strings", () => "abc".replace(/(?<x>b)/, "[$1$<x>$`$'$$$2$01$10]"), () => "a\u{1f600}".replace(/(?:)/gu, "-").length, () => "a1b22".replace(/\d+/g, (text, at) => at),
  () => "a1b2".split(/(\d)/), () => "abc".split(/(?:)/, 2), () => "aXbX".match(/x/gi), () => [..."a1b2".matchAll(/\d/g)].map(found => found.index), () => "ab".search("b"),
  () => "a".replaceAll(/a/, ""), () => "a".startsWith(/a/), () => "a".replace(Object.assign(/z/, { exec: () => Object.assign(["a"], { index: 0 }) }), "b"), () => "é".normalize("NFD").length);
show("control letters and octal escapes", () => [/^[\cA-\cZ]+$/.test("\x01\x1a"), /[\cA]/.test("c"), /^[\c1\c_]+$/.test("\x11\x1f"), /^\c1$/.test("\\c1"), /^[\c]+$/.test("\\c"),
  /^\400$/.test(" 0"), /^[\477]+$/.test("'7"), /^\\cA$/.test("\\cA")], () => RegExp("[\\c1]", "u"));
