// What this tab keeps, so that a reload loses nothing. Closing the tab forgets it.
"use strict";

const memory = {
  recall(key) {
    try {
      return JSON.parse(sessionStorage.getItem(key));
    } catch {
      return null;
    }
  },

  // Whether there was room for it. An earlier value never outlives a later one.
  keep(key, value) {
    try {
      sessionStorage.removeItem(key);
      sessionStorage.setItem(key, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  },
};
