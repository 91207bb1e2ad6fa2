// Small tools for text. Text only ever enters the page as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function button(caption, onClick) {
  const node = element("button", "small", caption);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

// The server's offsets count Unicode characters, and JavaScript's count an emoji as two.
function slicer(text) {
  if (!/[\u{10000}-\u{10ffff}]/u.test(text)) return text;
  const characters = Array.from(text);
  return { length: characters.length, slice: (a, b) => characters.slice(a, b).join("") };
}

const contains = ([from, to], [start, end]) => from <= start && end <= to;
const onOneLine = (text) => text.replace(/\s+/g, " ");
const withinWindow = ({ top, bottom }) => top >= 0 && bottom <= innerHeight;
