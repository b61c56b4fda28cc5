// Reads what packing.py wrote.

export function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

async function unpackArray({ packed, origin, width, unit }) {
  const stream = new Response(bytesOf(packed)).body.pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const values = new Float64Array(planes.length / width);
  const perUnit = 1 / unit;
  for (let i = 0, whole = origin; i < values.length; i++) {
    let folded = 0;
    for (let plane = width - 1; plane >= 0; plane--) {
      folded = folded * 256 + planes[plane * values.length + i];
    }
    whole += planes[i] & 1 ? -(folded + 1) / 2 : folded / 2;
    values[i] = whole / perUnit;
  }
  return values;
}

/** Replaces each packed array within `value` by its numbers. */
export async function unpack(value) {
  if (value === null || typeof value !== "object") return value;
  if ("packed" in value) return unpackArray(value);
  const nested = Object.keys(value).filter((key) => typeof value[key] === "object");
  await Promise.all(nested.map(async (key) => (value[key] = await unpack(value[key]))));
  return value;
}
