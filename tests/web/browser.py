"""Headless Chromium, and the page in it as a user meets it."""

import json
import os
import re
import shutil

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from harness import skip_outside_ci, wait_for

FLAGS = ("headless disable-gpu disable-quic no-first-run disable-background-networking "
         "disable-component-update disable-sync disable-dev-shm-usage hide-scrollbars").split()


def start_chromium():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not chromium or not driver:
        skip_outside_ci("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in FLAGS + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    options.add_experimental_option("perfLoggingPrefs", {"enablePage": False})
    return webdriver.Chrome(service=Service(driver), options=options)


class Page:
    """Elements are named by CSS selectors, and every step waits until it can be taken."""

    def __init__(self, driver):
        self.driver = driver
        self.url = None
        self.requests = []
        self.expected_failures = []
        self.emulate()

    def emulate(self, language="en-US", scheme="light", width=1440, height=900):
        send = self.driver.execute_cdp_cmd
        send("Emulation.setUserAgentOverride", {"userAgent": "test", "acceptLanguage": language})
        send("Emulation.setEmulatedMedia",
             {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        send("Emulation.setDeviceMetricsOverride",
             {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def open(self, url, place=""):
        self.url = url
        self.driver.get(f"{url}#/{place}")

    def sign_in(self, token):
        self.find("#token").send_keys(token, Keys.ENTER)
        self.find("nav")

    def go(self, place):
        self.run("location.hash = arguments[0]", f"#/{place}")

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        return wait_for(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector), selector)[0]

    def click(self, selector):
        def clicked():
            try:
                self.find(selector).click()
            except StaleElementReferenceException:
                return False
            return True

        wait_for(clicked, f"a click on {selector}")

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def count(self, selector):
        return self.run("return document.querySelectorAll(arguments[0]).length", selector)

    def texts(self, selector):
        """As they are seen, with one blank for any gap."""
        found = self.run("return [...document.querySelectorAll(arguments[0])]"
                         ".map(each => each.innerText)", selector)
        return [" ".join(text.split()) for text in found]

    def expect(self, selector, *wanted):
        """Waits until there is one element for each of `wanted`, a text or a pattern."""
        def fits(text, one):
            return one.fullmatch(text) if isinstance(one, re.Pattern) else text == str(one)

        def matches():
            texts = self.texts(selector)
            return len(texts) == len(wanted) and all(map(fits, texts, wanted))

        wait_for(matches, lambda: f"{selector} to be {wanted}; it is {self.texts(selector)}")

    def expect_among(self, selector, *wanted):
        wait_for(lambda: set(wanted) <= set(self.texts(selector)),
                 lambda: f"{wanted} among {selector}; they are {self.texts(selector)}")

    def asked(self):
        """Every address that the browser has asked for on the page's behalf."""
        for entry in self.driver.get_log("performance"):
            message = json.loads(entry["message"])["message"]
            if message["method"] == "Network.requestWillBeSent":
                self.requests.append(message["params"]["request"]["url"])
        return self.requests

    def leave(self):
        """Fails if the page has logged an error, broken its policy, or looked elsewhere."""
        self.run("sessionStorage.clear(); localStorage.clear()")
        self.driver.get("about:blank")
        asked, logged = self.asked(), self.driver.get_log("browser")
        assert [url for url in asked if not url.startswith((self.url, "data:"))] == []
        assert [entry["message"] for entry in logged if not (
            entry["source"] == "network"
            and any(failure in entry["message"] for failure in self.expected_failures))] == []
