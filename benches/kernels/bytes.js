// Sieves primes into a Uint8Array, and takes its CRC-32 through an Int32Array.
function sieve(flags) {
  for (var i = 0; i < flags.length; i++) flags[i] = 1;
  for (i = 2; i * i < flags.length; i++)
    if (flags[i]) for (var j = i * i; j < flags.length; j += i) flags[j] = 0;
}
function checksum(bytes, table, crc) {
  for (var i = 0; i < bytes.length; i++) crc = table[(crc ^ bytes[i]) & 255] ^ (crc >>> 8);
  return crc;
}
function run(rounds) {
  var table = new Int32Array(256), flags = new Uint8Array(200000), crc = -1;
  for (var i = 0; i < 256; i++) {
    for (var entry = i, bit = 0; bit < 8; bit++) entry = entry & 1 ? 0xedb88320 ^ (entry >>> 1) : entry >>> 1;
    table[i] = entry;
  }
  for (i = 0; i < rounds; i++) {
    sieve(flags);
    crc = checksum(flags, table, crc);
  }
  return crc;
}
print(run(Math.ceil(600 * SHARE)));
