// Finding items by their labels, and shortening a label so that it still differs from the others.

const STROKED = { ø: "o", ł: "l", đ: "d", ı: "i", ß: "ss" }; // which Unicode does not take apart

/** A text as it is compared: without case, accents or spare white space. */
function plain(text) {
  const bare = text
    .toLowerCase()
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "");
  return bare
    .replace(/[øłđıß]/g, (letter) => STROKED[letter])
    .replace(/\s+/g, " ")
    .trim();
}

class Labels {
  constructor(model) {
    this.model = model;
  }

  /** An item's name in the tree. Beside counts, a bare number would read as one more. */
  of(item) {
    return this.model.labels ? this.model.labels[item] : `item ${item}`;
  }

  /** The items whose names hold the text; those that it names in full first. */
  find(text) {
    this.plain ??= Array.from({ length: this.model.nItems }, (_, item) => plain(this.of(item)));
    const [wanted, exact, partial] = [plain(text), [], []];
    const inFull = [wanted, `item ${wanted}`];
    this.plain.forEach((label, item) => {
      if (label.includes(wanted)) (inFull.includes(label) ? exact : partial).push(item);
    });
    return exact.concat(partial);
  }

  /** An item's name in so many letters, among which is the first that sets it apart. */
  shortened(item, room) {
    const letters = Array.from(this.of(item));
    if (letters.length <= room) return this.of(item);
    const shared = Array.from(this.of(item).slice(0, this.sharedLength(item))).length;
    if (shared < room - 2) return `${letters.slice(0, room - 1).join("")}…`;
    const stop = Math.min(letters.length, shared + Math.ceil(room / 4));
    const end = stop < letters.length ? "…" : "";
    return `…${letters.slice(Math.max(0, stop - room + 2), stop).join("")}${end}`;
  }

  /** How long a beginning an item's name shares with any other's. */
  sharedLength(item) {
    if (!this.shared) {
      const before = (a, b) => (this.of(a) < this.of(b) ? -1 : +(this.of(a) > this.of(b)));
      const sorted = Array.from(this.model.order).sort(before);
      this.shared = new Int32Array(sorted.length);
      sorted.slice(1).forEach((next, at) => {
        const [one, other] = [this.of(sorted[at]), this.of(next)];
        let length = 0;
        while (length < one.length && one[length] === other[length]) length++;
        this.shared[next] = length;
        this.shared[sorted[at]] = Math.max(this.shared[sorted[at]], length);
      });
    }
    return this.shared[item];
  }
}
