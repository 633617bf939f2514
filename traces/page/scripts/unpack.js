// Reads what traces/container.py packs: gzip of one line of JSON, then the arrays that it describes.

const ARRAY_TYPES = { i1: Int8Array, i2: Int16Array, i4: Int32Array, i8: BigInt64Array };
const NEWLINE = 10;

export async function unpack(base64) {
  const packed = new Blob([fromBase64(base64)]).stream();
  const bytes = await new Response(
    packed.pipeThrough(new DecompressionStream("gzip")),
  ).arrayBuffer();
  let offset = new Uint8Array(bytes).indexOf(NEWLINE) + 1;
  return JSON.parse(new TextDecoder().decode(bytes.slice(0, offset)), (_, entry) => {
    if (!entry?.$array) return entry;
    const Type = ARRAY_TYPES[entry.$array];
    const start = offset;
    offset += entry.shape.reduce((a, b) => a * b) * Type.BYTES_PER_ELEMENT;
    const stored = new Type(bytes.slice(start, offset));
    const values = Type === BigInt64Array ? Float64Array.from(stored, Number) : stored;
    return entry.delta ? runningTotals(values) : values;
  });
}

function fromBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
}

function runningTotals(steps) {
  const totals = new Float64Array(steps.length);
  let total = 0;
  for (let i = 0; i < steps.length; i++) {
    total += steps[i];
    totals[i] = total;
  }
  return totals;
}
