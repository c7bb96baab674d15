const data = JSON.parse(document.getElementById('report-data')?.textContent ?? '');
const shown = document.createElement('pre');
shown.textContent = JSON.stringify(data.result, null, 2);
document.getElementById('main')?.append(shown);
