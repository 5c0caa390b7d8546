// The address after the # says what is shown, as in #model=photos%401&page=list&list=copy.

/** @returns {Route} */
export const currentRoute = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {Route} route */
const hashOf = (route) =>
  `#${new URLSearchParams(Object.entries(route).flatMap(([name, value]) => (value ? [[name, value]] : [])))}`;

/** The address of another page, of the same project and model unless it says otherwise. @param {Route} route */
export function linkTo(route) {
  const { project, model } = currentRoute();
  return hashOf({ project, model, ...route });
}

/** @param {Route} route */
export const go = (route) => location.assign(linkTo(route));

/** Notes a change within the page, so that a reload or a copied address shows the same. @param {Route} changes */
export const amendRoute = (changes) => history.replaceState(null, "", hashOf({ ...currentRoute(), ...changes }));

/** @param {Row} row */
export const onDisk = (row) => ({ page: "disk", class: row.className, image: row.key });
