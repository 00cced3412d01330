const text = f => () => [f()].flat().map(String).join();
show("operators", text(() => [7n / -2n, -7n % 2n, 2n ** 70n, (-1n) ** 101n, -5n >> 1n, -5n >> 99n, 5n << -1n, ~0n, -6n & 255n, -6n ^ 3n]),
  () => 1n + 1, () => +1n, () => 1n >>> 0n, () => 1n / 0n, () => 2n ** -1n, () => 1n + "", () => Object(2n) * { valueOf: () => 3n },
  text(() => { let x = 9007199254740993n; return [x++, x, --x]; }));
show("comparisons", () => [1n == 1, 1n == "1", 1n == "1.0", 0n == false, 2n ** 64n === 2n ** 64n, 1n - 1n === 0n, 1n < 1.5, -1n > -1.5, 1n < NaN, 1n < Infinity, 2n ** 53n + 1n > 2 ** 53, "2" > 1n],
  () => [!0n, !1n, typeof 0n, typeof 1n, new Set([2n ** 65n, 2n ** 65n]).size]);
show("conversions", text(() => [BigInt(1e21), BigInt(" 0x1f "), BigInt(""), BigInt(true), Number(2n ** 53n + 1n), Number(2n ** 1024n), (-255n).toString(16)]),
  () => BigInt(0.5), () => BigInt("1_0"), () => BigInt("-0x1"), () => BigInt(null),
  text(() => [BigInt.asIntN(8, 128n), BigInt.asIntN(8, -129n), BigInt.asUintN(64, -1n), BigInt.asIntN(0, 5n)]));
show("buffers", () => BigInt64Array.of(2n ** 63n, -1n, 10n, 9n).sort(), () => new BigUint64Array(BigInt64Array.of(-1n)), () => new BigInt64Array([1]),
  () => new Int8Array(1).set(new BigInt64Array(1)),
  () => { const view = new DataView(new ArrayBuffer(10), 1); view.setBigInt64(0, -2n); view.setFloat32(0, 1.5, true); return [view.getUint16(2), view.getInt8(7), view.getBigUint64(1, true)]; },
  () => new DataView(new ArrayBuffer(4)).getInt32(1));
