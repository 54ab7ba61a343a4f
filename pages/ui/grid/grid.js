// A table of text boxes that keeps its focus while the page reruns. Each change sends every cell, so none can be lost.

const grids = new WeakMap()

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties)
  made.append(...children)
  return made
}

class Grid {
  constructor(root) {
    Object.assign(this, { root, serial: 0, boxes: [] })
  }

  // What the page sends is out of date until it has seen the last change.
  update(table, send) {
    const previous = this.table ?? table
    Object.assign(this, { table, send })
    const isNewSession = table.id !== previous.id
    if (isNewSession && previous.serial < this.serial) return this.change(this.cells) // The old one never got it.
    if (!isNewSession && table.serial < this.serial) return
    this.serial = table.serial
    this.show(table.cells)
  }

  show(cells) {
    const { columns, noun, most } = this.table
    const shape = JSON.stringify([columns, cells.length])
    if (shape !== this.shape) {
      this.shape = shape
      this.boxes = cells.map((_, row) => columns.map((_, column) => this.box(row, column)))
      const button = (label, ariaLabel, onclick) => element("button", { type: "button", ariaLabel, onclick }, label)
      const remover = row => button("×", `Remove ${noun} ${row + 1}`, () => this.change(this.cells.toSpliced(row, 1)))
      const rows = this.boxes.map((boxes, row) => {
        const extra = most && cells.length > 1 ? [Object.assign(remover(row), { tabIndex: -1 })] : []
        return element("tr", {}, element("th", {}, row + 1), ...[...boxes, ...extra].map(one => element("td", {}, one)))
      })
      const head = element("tr", {}, ...["", ...columns].map(name => element("th", {}, name)))
      const adder = button(`+ Add a ${noun}`, null, () => this.change([...this.cells, this.cells.at(-1)]))
      this.root.replaceChildren(element("table", {}, head, ...rows), ...(cells.length < most ? [adder] : []))
    }
    this.each((box, row, column) => {
      const isBeingTyped = box.matches(":focus") && box.value !== box.defaultValue
      if (!isBeingTyped && box.value !== cells[row][column]) box.value = cells[row][column]
      if (!isBeingTyped) box.defaultValue = box.value
    })
  }

  box(row, column) {
    const { columns, noun, placeholder } = this.table
    const box = element("input", { ariaLabel: `${columns[column]} of ${noun} ${row + 1}`, placeholder, autocomplete: "off" })
    box.onfocus = () => box.select()
    box.onblur = () => box.value !== box.defaultValue && this.change(this.cells)
    box.onkeydown = event => {
      const step = { Enter: event.shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[event.key]
      if (!step) return
      event.preventDefault()
      const down = columns.flatMap((_, at) => this.boxes.map(boxes => boxes[at]))
      const next = down[down.indexOf(box) + step] ?? box
      box.onblur()
      next.focus()
      next.select()
    }
    box.onpaste = event => {
      const block = event.clipboardData.getData("text").trim().split(/\r?\n/).map(line => line.split("\t"))
      if (block.flat().length < 2) return
      event.preventDefault()
      const length = Math.max(this.boxes.length, Math.min(row + block.length, this.table.most))
      const cells = Array.from({ length }, (_, at) => this.cells[at] ?? this.cells.at(-1))
      this.change(cells.map((texts, at) => texts.map((text, across) => block[at - row]?.[across - column] ?? text)))
    }
    return box
  }

  each(act) {
    this.boxes.forEach((boxes, row) => boxes.forEach((box, column) => act(box, row, column)))
  }

  get cells() {
    return this.boxes.map(boxes => boxes.map(box => box.value))
  }

  change(cells) {
    this.each(box => (box.defaultValue = box.value))
    this.show(cells)
    this.send("typed", { id: this.table.id, serial: ++this.serial, cells })
  }
}

export default function ({ parentElement, data, setStateValue }) {
  const root = parentElement.querySelector(".grid")
  if (!grids.has(root)) grids.set(root, new Grid(root))
  grids.get(root).update(data, setStateValue)
}
