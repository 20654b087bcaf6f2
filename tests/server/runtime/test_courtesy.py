import os
import sys
from concurrent.futures import ThreadPoolExecutor

from dateline.server.runtime.courtesy import giving_way


def test_only_the_pages_thread_gives_way_and_the_last_page_restores_the_interval():
    def page():
        with giving_way():
            return os.nice(0)

    def two_pages():
        with giving_way():
            return pool.submit(page).result(), sys.getswitchinterval()

    usual = os.nice(0), sys.getswitchinterval()
    with ThreadPoolExecutor(2) as pool:
        niceness, interval = pool.submit(two_pages).result()
    assert niceness == min(usual[0] + 5 * (sys.platform == "linux"), 19) and interval < usual[1]
    assert (os.nice(0), sys.getswitchinterval()) == usual
