// One run on a canvas. It draws what `Reel.spec` gives, in which positions are shares of the axes.

const GREY = [140, 146, 156]
const SHAPE = 6 // numbers to a component: weight, x, y, a, b, c
const LEVELS = 15 // of a point's lead
const ROOT_TWO_PI = Math.sqrt(2 * Math.PI)
const DASHES = { truth: [7, 6], class: [2, 5], ghost: [] }

const bytesOf = text => Uint8Array.from(atob(text), letter => letter.charCodeAt(0))
const floatsOf = text => new Float32Array(bytesOf(text).buffer)
const inRows = (numbers, width) =>
  Array.from({ length: numbers.length / width }, (_, row) => numbers.subarray(row * width, (row + 1) * width))
const mix = (from, to, share) => from + share * (to - from)
const clamp = (value, low, high) => Math.min(Math.max(value, low), high)
const rgbOf = hex => [1, 3, 5].map(at => parseInt(hex.slice(at, at + 2), 16))
const blend = (from, to, share) => from.map((part, at) => mix(part, to[at], share))
const bell = ([, mean, area, sd], x) => (area / (sd * ROOT_TWO_PI)) * Math.exp(-0.5 * ((x - mean) / sd) ** 2)

function written(value, decimals) {
  const options = { minimumFractionDigits: decimals, maximumFractionDigits: decimals, signDisplay: "negative" }
  const isPlain = decimals >= 0 && decimals < 10 && Math.abs(value) < 1e12
  return (isPlain ? value.toLocaleString("en", options) : value.toExponential(decimals < 0 ? 1 : 4)).replace("-", "−")
}

function ticks(low, high, most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most))
  const step = power * [1, 2, 5, 10].find(factor => (high - low) / (factor * power) <= most)
  const first = Math.ceil(low / step)
  const decimals = Math.max(0, -Math.floor(Math.log10(step) + 1e-9))
  const values = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step)
  return values.map(value => [value, written(value, decimals)])
}

class Picture {
  constructor(reel, canvas) {
    Object.assign(this, reel, { canvas, pen: canvas.getContext("2d"), k: reel.colours.length })
    this.rgbs = reel.colours.map(rgbOf)
    this.shapes = inRows(floatsOf(reel.shapes), SHAPE * this.k).map(step => inRows(step, SHAPE))
    this.bars = inRows(floatsOf(reel.bars), 4)
    this.points = inRows(floatsOf(reel.points), 2)
    this.probes = inRows(floatsOf(reel.probes), 3)
    this.lines = reel.lines.map(line => ({ ...line, xy: inRows(floatsOf(line.xy), 2) }))
    this.splits = bytesOf(reel.splits)
    this.marks = bytesOf(reel.marks)
    this.last = this.shapes.length - 1
  }

  // Position 2t is iteration t before its E step, and 2t + 1 is after it. Fractions are a step under way.
  shapesAt(position) {
    const step = Math.min(Math.floor(position / 2), this.last)
    const [from, to] = [this.shapes[step], this.shapes[Math.min(step + 1, this.last)]]
    return from.map((shape, j) => blend([...shape], to[j], clamp(position - 2 * step - 1, 0, 1)))
  }

  // The two colourings between which the data are, and how far. −1 is none.
  colouringsAt(position) {
    const step = Math.min(Math.floor(position / 2), this.last)
    const of = iteration => this.coloured.findLastIndex(one => one <= iteration)
    return [of(step - 1), of(step), clamp(position - 2 * step, 0, 1)]
  }

  resize(ink, font) {
    const { clientWidth: width, clientHeight: height } = this.canvas
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio })
    this.pen.scale(devicePixelRatio, devicePixelRatio)
    this.size = width < 460 || height < 260 ? 13 : 17
    Object.assign(this, { width, height, ink, font: `${this.size}px ${font}` })
    this.rug = !this.isPlane && this.points.length ? 26 : 0
    const left = this.isPlane ? 4 * this.size : 10
    this.box = { left, top: 6, right: width - 10, bottom: height - 2.7 * this.size - this.rug }
    let [across, up] = [this.box.right - left, this.box.bottom - this.box.top]
    if (this.isRound) {
      const [wide, tall] = this.axes.map(({ span }) => span[1] - span[0])
      const perUnit = Math.min(across / wide, up / tall)
      ;[across, up] = [wide * perUnit, tall * perUnit]
    }
    this.scale = [across, -up]
    this.origin = [(left + this.box.right - across) / 2, (this.box.top + this.box.bottom + up) / 2]
  }

  toPixels = place => [0, 1].map(axis => this.origin[axis] + this.scale[axis] * place[axis])
  fromPixels = pixels => [0, 1].map(axis => (pixels[axis] - this.origin[axis]) / this.scale[axis])
  inUnits = (axis, share) => mix(...this.axes[axis].span, share)

  draw(position, shapes) {
    const { pen, box } = this
    pen.clearRect(0, 0, this.width, this.height)
    this.drawAxes()
    pen.save()
    pen.beginPath()
    pen.rect(box.left, box.top, box.right - box.left, box.bottom - box.top + this.rug)
    pen.clip()
    this.drawBars(...this.colouringsAt(position))
    this.drawPoints(...this.colouringsAt(position))
    for (const { kind, colour, xy } of this.lines) this.stroke(xy, colour || this.ink, kind === "ghost" ? 3 : 2, DASHES[kind])
    if (this.isPlane) this.drawEllipses(position, shapes)
    else this.drawBells(shapes)
    pen.restore()
  }

  stroke(places, colour, width, dashes = []) {
    const { pen } = this
    Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round" })
    pen.setLineDash(dashes)
    pen.beginPath()
    // Held near the picture, because a line that is a billion pixels long stalls the browser.
    for (const [x, y] of places) pen.lineTo(...this.toPixels([clamp(x, -9, 9), clamp(y, -9, 9)]))
    pen.stroke()
  }

  write(text, x, y, align = "center", baseline = "top") {
    Object.assign(this.pen, { font: this.font, fillStyle: this.ink, textAlign: align, textBaseline: baseline })
    this.pen.fillText(text, x, y)
  }

  drawAxes() {
    const { pen, box, size } = this
    const [low, high] = [this.fromPixels([box.left, box.bottom]), this.fromPixels([box.right, box.top])]
    const marks = (axis, most) =>
      ticks(this.inUnits(axis, low[axis]), this.inUnits(axis, high[axis]), most).map(([value, text]) => {
        const share = (value - this.axes[axis].span[0]) / (this.axes[axis].span[1] - this.axes[axis].span[0])
        return [this.toPixels([share, share])[axis], text]
      })
    this.stroke([[low[0], this.isPlane ? high[1] : low[1]], low, [high[0], low[1]]], `rgb(${GREY})`, 1)
    for (const [x, text] of marks(0, Math.max(3, this.width / 90))) {
      this.write(text, clamp(x, 0.3 * size * text.length, this.width - 0.3 * size * text.length), box.bottom + this.rug + 5)
    }
    this.write(this.axes[0].name, (box.left + box.right) / 2, this.height - 1, "center", "bottom")
    if (!this.isPlane) return
    for (const [y, text] of marks(1, Math.max(3, this.height / 70))) this.write(text, box.left - 6, y, "right", "middle")
    pen.save()
    pen.rotate(-Math.PI / 2)
    this.write(this.axes[1].name, -(box.top + box.bottom) / 2, 0)
    pen.restore()
  }

  drawBars(from, to, share) {
    const { pen, k } = this
    const split = this.splits.length / this.coloured.length / k // The bars after these are point masses.
    const part = (colouring, bar, j) => (colouring < 0 ? 0 : this.splits[(colouring * split + bar) * k + j] / 255)
    this.bars.forEach(([x, y, x2, shade], bar) => {
      const [[left, top], [right, bottom]] = [this.toPixels([x, y]), this.toPixels([x2, 0])]
      let base = bottom
      const fill = (rgb, alpha, height) => {
        pen.fillStyle = `rgb(${rgb} / ${alpha})`.replaceAll(",", " ")
        pen.fillRect(left, base - height, Math.max(right - left - 1, 1), height)
        base -= height
      }
      if (bar < split) {
        this.rgbs.forEach((rgb, j) => fill(rgb, 1.5 * shade, (bottom - top) * mix(part(from, bar, j), part(to, bar, j), share)))
      }
      if (base - top > 2) fill(GREY, shade, base - top)
    })
    this.notes.forEach(([x, text], line) => {
      this.write(text, this.toPixels([x, 0])[0], this.box.top + line * 1.2 * this.size, x > 0.5 ? "right" : "left")
    })
  }

  pointPixels([x, y]) {
    return this.isPlane ? this.toPixels([x, y]) : [this.toPixels([x, 0])[0], this.box.bottom + this.rug / 2 + 1]
  }

  drawPoints(from, to, share) {
    const { pen, points } = this
    const tint = (colouring, at) => {
      const mark = this.marks[colouring * points.length + at]
      return colouring < 0 ? GREY : blend(GREY, this.rgbs[mark >> 4], (mark & LEVELS) / LEVELS)
    }
    const radius = (points.length > 300 ? 0.22 : points.length > 80 ? 0.28 : 0.42) * this.size
    pen.globalAlpha = 0.85
    points.forEach((point, at) => {
      pen.fillStyle = `rgb(${blend(tint(from, at), tint(to, at), share).map(Math.round)})`
      pen.beginPath()
      pen.arc(...this.pointPixels(point), radius, 0, 2 * Math.PI)
      pen.fill()
    })
    pen.globalAlpha = 1
  }

  drawBells(shapes) {
    if (!this.hasSpreads) {
      return shapes.forEach(([, x], j) => this.stroke([[x, 0], [x, 1]], this.colours[j], 4))
    }
    const grid = Array.from({ length: 161 }, (_, at) => at / 160)
    const round = ([, x, , sd]) => grid.filter((_, at) => at % 2 === 0).map(share => x + sd * (8 * share - 4))
    const everywhere = [...grid, ...shapes.flatMap(round)].sort((a, b) => a - b)
    this.stroke(everywhere.map(x => [x, shapes.reduce((sum, shape) => sum + bell(shape, x), 0)]), this.ink, 1.2)
    shapes.forEach((shape, j) => {
      const xs = round(shape)
      this.stroke([[xs[0], 0], ...xs.map(x => [x, bell(shape, x)]), [xs.at(-1), 0]], this.colours[j], 4)
    })
  }

  drawEllipses(position, shapes) {
    const past = this.coloured.filter(step => 2 * step <= position)
    shapes.forEach(([, x, y, a, b, c], j) => {
      this.stroke([...past.map(step => this.shapes[step][j].subarray(1, 3)), [x, y]], this.ink, 1.5)
      const turns = Array.from({ length: this.hasSpreads ? 65 : 0 }, (_, at) => (at * Math.PI) / 32)
      const rim = turns.map(turn => [this.radius * Math.cos(turn), this.radius * Math.sin(turn)])
      this.stroke(rim.map(([u, v]) => [x + a * u, y + b * u + c * v]), this.colours[j], 4)
    })
  }

  // Where each of a component's handles lies: its mean, then its spread across and up.
  handles(shape) {
    const [, x, y, a, b, c] = shape
    if (this.isPlane) return [[x, y], [x + this.radius * a, y + this.radius * b], [x + (this.radius * a * b) / Math.hypot(b, c), y + this.radius * Math.hypot(b, c)]]
    const peak = clamp(this.hasSpreads ? bell(shape, x) : 1, 0.1, 0.95)
    return [[x, peak], [x + a, peak * Math.exp(-0.5)]]
  }

  // The component with one handle at this place. Its correlation goes, since a typed start has none.
  dragged([weight, x, y, a, b, c], handle, [toX, toY]) {
    const sds = [a, Math.hypot(b, c)]
    if (handle === 0) return [weight, toX, this.isPlane ? toY : y, sds[0], 0, sds[1]]
    sds[handle - 1] = Math.max(Math.abs(handle === 1 ? toX - x : toY - y) / (this.isPlane ? this.radius : 1), 0.002)
    return [weight, x, y, sds[0], 0, sds[1]]
  }

  // The log of the drawn density at the stand-in data, less a constant. It only shows a drag's effect as it happens.
  logDensity(shapes) {
    const each = (x, y) =>
      shapes.map(([weight, meanX, meanY, a, b, c]) => {
        const u = (x - meanX) / a
        const v = this.isPlane ? (y - meanY - b * u) / c : 0
        return Math.log(weight / a / (this.isPlane ? c : 1)) - 0.5 * (u * u + v * v)
      })
    return this.probes.reduce((sum, [x, y, count]) => {
      const logs = each(x, y)
      const top = Math.max(...logs)
      return sum + count * (top + Math.log(logs.reduce((total, log) => total + Math.exp(log - top), 0)))
    }, 0)
  }
}
