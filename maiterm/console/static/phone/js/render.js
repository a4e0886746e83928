// Fills the page's <template>s, which hold all of its markup and wording, with rows from the API.
//
//   {a.b}                 in text or in an attribute; an attribute that is only a false or missing value is left out
//   data-if, data-unless  keep the element, or not, by a value; an empty list is false
//   data-can="verb"       keep it if the row's `controls` has that verb
//   data-each="rows"      repeat it for each row, whose fields are then in reach
//   data-use="name"       replace it with that template
//   data-send="a b:c"     give it the request body {a: the value of a, b: the value of c}
//
// Values only ever become text nodes and attribute values, and are never searched for placeholders themselves.

const PLACEHOLDER = /\{([\w.]+)\}/g;

const valueAt = (path, scope) => path.split(".").reduce((value, name) => value?.[name], scope);
const filled = (text, scope) => text.replace(PLACEHOLDER, (_, path) => valueAt(path, scope) ?? "");
const holds = (value) => (Array.isArray(value) ? value.length > 0 : Boolean(value));

const template = (name) => document.getElementById(`template-${name}`).content;

export const render = (name, scope) => childrenOf(template(name), scope);

/** A sentence that a script has to say. */
export const words = (name) => template("words").getElementById(name).textContent;

const childrenOf = (parent, scope) => [...parent.childNodes].flatMap((node) => copiesOf(node, scope));

function copiesOf(node, scope) {
  if (node.nodeType === Node.TEXT_NODE) return [new Text(filled(node.data, scope))];
  if (node.nodeType !== Node.ELEMENT_NODE) return [];
  const scopes = node.dataset.each ? (valueAt(node.dataset.each, scope) ?? []).map((row) => ({ ...scope, ...row })) : [scope];
  return scopes.filter((each) => isWanted(node.dataset, each)).flatMap((each) => copyOf(node, each));
}

function isWanted({ if: needed, unless, can }, scope) {
  if (needed && !holds(valueAt(needed, scope))) return false;
  if (unless && holds(valueAt(unless, scope))) return false;
  return !can || scope.controls.includes(can);
}

function copyOf(node, scope) {
  if (node.dataset.use) return render(filled(node.dataset.use, scope), scope);
  const copy = document.createElementNS(node.namespaceURI, node.localName);
  for (const { name, value } of node.attributes) {
    const whole = value.match(/^\{([\w.]+)\}$/);
    if (!whole || (valueAt(whole[1], scope) ?? false) !== false) copy.setAttribute(name, filled(value, scope));
  }
  if (node.dataset.send) copy.dataset.body = JSON.stringify(bodyOf(node.dataset.send, scope));
  copy.append(...childrenOf(node, scope));
  return [copy];
}

function bodyOf(fields, scope) {
  const pairs = fields.split(" ").map((field) => field.split(":"));
  return Object.fromEntries(pairs.map(([name, path = name]) => [name, valueAt(path, scope)]));
}
