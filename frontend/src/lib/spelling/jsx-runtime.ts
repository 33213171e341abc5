import * as react from "react/jsx-runtime";
import { spelledOut } from "./props";

export { Fragment, type JSX } from "react/jsx-runtime";

export const jsx: typeof react.jsx = (type, props, key) => react.jsx(type, spelledOut(props), key);
export const jsxs: typeof react.jsxs = (type, props, key) => react.jsxs(type, spelledOut(props), key);
