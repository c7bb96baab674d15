"""Headless Chromium, and the ways to use the page as a person does."""

import base64
import os
import shutil

from harness import PATIENCE, eventually
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--disable-dev-shm-usage",
         "--no-first-run", "--disable-background-networking", "--disable-component-update",
         "--disable-sync", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]

PLOTTED = """
const canvas = [...document.querySelectorAll('canvas')]
  .find((each) => each.getAttribute('aria-label').startsWith(arguments[0]));
const pixels = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data;
if (!pixels.some(Boolean)) throw new Error('The canvas is blank.');
return Chart.getChart(canvas).data.datasets
  .map(({label, data, pointRadius, showLine}) => ({label, data, pointRadius, showLine}));
"""

WATCH_PRINTING = """
addEventListener('beforeprint', () => {
  const all = (selector) => [...document.querySelectorAll(selector)]
    .filter((each) => each.checkVisibility());
  const edge = document.querySelector('main').getBoundingClientRect().right + 1;
  window.onPaper = {
    text: document.body.innerText,
    plots: all('canvas').map((canvas) => ({
      description: canvas.getAttribute('aria-label'),
      marks: Chart.getChart(canvas).data.datasets[0].data.length})),
    headers: all('th').map((each) => each.innerText),
    cut: all('table, canvas').filter((each) => each.getBoundingClientRect().right > edge).length};
}, {once: true});
"""


def program(name):
    path = shutil.which(name)
    assert path, f"There is no {name}. Run scripts/setup.sh web."
    return path


class Browser:
    def __init__(self, downloads):
        self.downloads = downloads
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        options.ignore_local_proxy_environment_variables()
        self.driver = webdriver.Chrome(service=Service(program("chromedriver")), options=options)
        self.driver.set_script_timeout(PATIENCE)
        self.driver.execute_cdp_cmd("Browser.setDownloadBehavior",
                                    {"behavior": "allow", "downloadPath": str(downloads)})

    def emulate(self, width=1200, theme="light"):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": theme}]})

    def open(self, url, title):
        self.driver.get(url)
        self.see(title, "h1")

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".filter((each) => each.checkVisibility()).map((each) => each.innerText)",
                        selector)

    def see(self, words, selector="main"):
        """Waits for an element in sight that has the words, and gives its text."""
        return eventually(lambda: next((t for t in self.texts(selector) if words in t), None),
                          f"{words!r} in {selector}")

    def find(self, selector):
        return eventually(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector), selector)[0]

    def click(self, label):
        def clicked():
            path = f"//main//*[self::a or self::button or self::summary or self::b][.='{label}']"
            try:
                return any(found.click() or True
                           for found in self.driver.find_elements(By.XPATH, path))
            except StaleElementReferenceException:
                return False

        eventually(clicked, label)

    def control(self, pointer):
        return self.find(f'[data-pointer="{pointer}"] > :is(input, select, textarea, div)')

    def value(self, pointer):
        return self.control(pointer).get_property("value")

    def tick(self, pointer, name):
        self.find(f'[data-pointer="{pointer}"] [value="{name}"]').click()

    def enter(self, pointer, value):
        control = self.control(pointer)
        if control.tag_name == "select":
            Select(control).select_by_value(value)
        else:
            control.clear()
            control.send_keys(str(value))

    def choose(self, label, option):
        """In a menu that is not a field, such as a plot's."""
        menu = self.driver.find_element(By.XPATH, f"//label[span='{label}']/select")
        Select(menu).select_by_visible_text(option)

    def error_beside(self, pointer, words):
        self.see(words, f'[data-pointer="{pointer}"] .error')
        assert self.control(pointer).get_attribute("aria-invalid") == "true"

    def plotted(self, description):
        """The series of the plot whose description starts so. Fails if it drew nothing."""
        return self.run(PLOTTED, description)

    def shown_id(self):
        return self.driver.current_url.rsplit("/", 1)[1]

    def download(self, name):
        path = self.downloads / name
        path.unlink(missing_ok=True)
        self.click(name)
        eventually(lambda: path.exists() and path.stat().st_size, name)
        return path

    def printed(self):
        """Prints, and gives the `text`, `plots`, `headers` and count of `cut` parts on paper."""
        self.run(WATCH_PRINTING)
        pdf = base64.b64decode(self.driver.execute_cdp_cmd("Page.printToPDF", {})["data"])
        assert pdf.startswith(b"%PDF")
        return self.run("return window.onPaper")

    def overflow(self):
        """How far the page scrolls sideways."""
        return self.run("const {scrollWidth, clientWidth} = document.documentElement;"
                        "return scrollWidth - clientWidth")

    def complaints(self):
        """The console's errors since the last call, but for the API's refusals."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["source"] != "network" and "willReadFrequently" not in entry["message"]]
